package verbs

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"strings"

	"claude-leash/internal/text"
)

// verb is one command, with what its help says.
type verb struct {
	name, operands, summary string
	// about says more than the summary.
	about, example string
	run            func(args []string) error
}

// usageError is a mistake on the command line.
type usageError struct{ error }

// settingError is a bad value among the settings.
type settingError struct{ error }

// errReported fails a verb that has already said why.
var errReported = errors.New("already reported")

// helpWanted is the answer of a verb that was asked for its help. It carries the flags that the verb takes.
type helpWanted struct{ flags *flag.FlagSet }

func (helpWanted) Error() string { return "help wanted" }

func complain(line string) { fmt.Fprintf(os.Stderr, "claude-leash: %s\n", text.Printable(line)) }

// parse reads flags wherever they stand, and returns the other arguments, of which there may be at most maxOperands.
// The name of the flag set is that of the verb.
func parse(flags *flag.FlagSet, args []string, maxOperands int) ([]string, error) {
	flags.SetOutput(io.Discard)
	var operands []string
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			return nil, helpWanted{flags}
		} else if err != nil {
			if name, unknown := strings.CutPrefix(err.Error(), "flag provided but not defined: -"); unknown {
				err = fmt.Errorf("unknown flag %s", dashed(name))
			}
			return nil, usageError{err}
		}
		if flags.NArg() == 0 {
			return operands, nil
		}
		if len(operands) == maxOperands {
			return nil, usageError{fmt.Errorf("unexpected argument %q", flags.Arg(0))}
		}
		operands, args = append(operands, flags.Arg(0)), flags.Args()[1:]
	}
}

func dashed(flagName string) string {
	if len(flagName) == 1 {
		return "-" + flagName
	}
	return "--" + flagName
}
