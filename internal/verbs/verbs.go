// Package verbs holds the leash's own commands, one file each.
package verbs

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"

	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

const (
	statusFailed = 1
	statusUsage  = 2
)

// usageError is a mistake on the command line.
type usageError struct{ error }

// settingError is a bad value among the settings.
type settingError struct{ error }

// errReported fails a verb that has already said why.
var errReported = errors.New("already reported")

func lookup(name string) func(args []string) error {
	switch name {
	case "ps":
		return runPS
	case "stop":
		return runStop
	case "sweep":
		return runSweep
	case "log":
		return runLog
	case "config":
		return runConfig
	case "doctor":
		return runDoctor
	case "help":
		return runHelp
	case "setup":
		return runSetup
	case "version":
		return runVersion
	}
	return nil
}

// Known reports whether name is a verb.
func Known(name string) bool { return lookup(name) != nil }

// Run carries out a known verb and returns the exit status.
func Run(name string, args []string) int {
	err := lookup(name)(args)
	switch {
	case err == nil, errors.Is(err, flag.ErrHelp):
		return 0
	case errors.Is(err, errReported):
		return statusFailed
	}
	if _, mistyped := errors.AsType[usageError](err); mistyped {
		fmt.Fprintf(os.Stderr, "claude-leash: %s: %s; see claude-leash help\n", name, text.Printable(err.Error()))
		return statusUsage
	}
	complain(err.Error())
	if _, bad := errors.AsType[settingError](err); bad {
		return lifecycle.CodeBadSetting
	}
	return statusFailed
}

func complain(line string) { fmt.Fprintf(os.Stderr, "claude-leash: %s\n", text.Printable(line)) }

// parse reads flags wherever they stand, and returns the other arguments, of which there may be at most maxOperands.
func parse(flags *flag.FlagSet, args []string, maxOperands int) ([]string, error) {
	flags.SetOutput(io.Discard)
	var operands []string
	for {
		if err := flags.Parse(args); errors.Is(err, flag.ErrHelp) {
			flags.SetOutput(os.Stdout)
			flags.Usage()
			return nil, err
		} else if err != nil {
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
