// Package verbs holds the leash's own commands, one file each.
package verbs

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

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

// helpWanted is the answer of a verb that was asked for its help. It carries the flags that the verb takes.
type helpWanted struct{ flags *flag.FlagSet }

func (helpWanted) Error() string { return "help wanted" }

// verb is one command, with what its help says.
type verb struct {
	name, operands, summary string
	// about says more than the summary.
	about, example string
	run            func(args []string) error
}

const aboutIDs = "An ID is a pid, or the start of a session ID, as ps shows them."

func allVerbs() []verb {
	return []verb{
		{"status", "", "Show what is protected, awake, parked and freed", "", "status", runStatus},
		{"ps", "", "List each claude, what it is doing, and what it costs", "", "ps --tree", runPS},
		{
			"park", "ID...", "Free the memory of quiet sessions, and keep their chats open",
			"A parked session wakes on its next message. This never ends a session.\n" + aboutIDs, "park --idle", runPark,
		},
		{
			"stop", "ID...", "End sessions, with all that they started",
			aboutIDs + "\nIt can also be the pid of a process that sweep lists.", "stop 3f2a", runStop,
		},
		{"sweep", "", "Find abandoned processes, and show the evidence", "Nothing is killed without --yes.", "sweep --yes", runSweep},
		{"log", "[ID]", "Say what was parked, woken or ended, and why", aboutIDs, "log -n 5 -f", runLog},
		{"config", "", "Show each setting, and where it comes from", "", "config", runConfig},
		{"setup", "", "Point the editors and the shell at the leash", "", "setup --dry-run", runSetup},
		{"doctor", "", "Check the installation", "", "doctor", runDoctor},
		{"version", "", "Show what was built", "", "version", runVersion},
		{"help", "[VERB]", "Show the verbs, or one verb's flags", "", "help ps", runHelp},
	}
}

func lookup(name string) (verb, bool) {
	verbs := allVerbs()
	if at := slices.IndexFunc(verbs, func(v verb) bool { return v.name == name }); at >= 0 {
		return verbs[at], true
	}
	return verb{}, false
}

// Known reports whether name is a verb.
func Known(name string) bool {
	_, known := lookup(name)
	return known
}

// Run carries out a known verb and returns the exit status.
func Run(name string, args []string) int {
	chosen, _ := lookup(name)
	err := chosen.run(args)
	if wanted, is := errors.AsType[helpWanted](err); is {
		err = printVerbHelp(wanted.flags)
	}
	switch {
	case err == nil:
		return 0
	case errors.Is(err, errReported):
		return statusFailed
	}
	if _, mistyped := errors.AsType[usageError](err); mistyped {
		complain(fmt.Sprintf("%s: %v; see %s", name, err, strings.TrimSuffix("claude-leash help "+name, " help")))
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
