package verbs

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strconv"
	"strings"

	"claude-leash/internal/claude"
	"claude-leash/internal/state"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

// recentStories is how many are told when no ID is given.
const recentStories = 20

// loggedRun is what the log has said about one run so far.
type loggedRun struct {
	pid     int
	session claude.SessionID
	folder  string
	// fates are the killed and the spared of the teardown that is being read.
	fates     []state.Record
	chosen    bool
	ended     bool
	lastStory int
}

// story is an ending, a park, or a reason not to park, with its teardown.
type story struct {
	state.Record
	run   *loggedRun
	fates []state.Record
}

type loggedLine struct {
	run  *loggedRun
	text string
}

func runLog(args []string) error {
	flags := flag.NewFlagSet("log", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print the records, one JSON object a line")
	ids, err := parse(flags, args, 1)
	if err != nil {
		return err
	}
	id := strings.ToLower(strings.Join(ids, ""))
	stories, lines, err := readLog(id)
	if err != nil {
		return err
	}
	if len(ids) > 0 && (len(lines) == 0 || id == "") {
		return fmt.Errorf("the log has no session with the pid or ID %q", ids[0])
	}
	out := bufio.NewWriter(os.Stdout)
	switch {
	case *asJSON:
		for _, line := range lines {
			fmt.Fprintln(out, line.text)
		}
	case len(stories) == 0:
		fmt.Fprintln(out, "Nothing has ended yet.")
	default:
		if older := len(stories) - recentStories; id == "" && older > 0 {
			fmt.Fprintf(out, "(%d older entries are left out; give a pid or a session ID, or use --json)\n", older)
			stories = stories[older:]
		}
		for _, one := range stories {
			one.tell(out)
		}
	}
	return out.Flush()
}

// readLog returns what the log says about the runs that fit id, or about all.
func readLog(id string) (stories []story, lines []loggedLine, err error) {
	runs := map[string]*loggedRun{}
	err = state.In(claude.ConfigFolderOf(os.Environ())).ReadLog(func(record state.Record, line []byte) {
		run := runs[record.Run]
		if run == nil {
			run = &loggedRun{}
			runs[record.Run] = run
		}
		run.session, run.folder = cmp.Or(record.Session, run.session), cmp.Or(record.Folder, run.folder)
		run.chosen = run.chosen || strings.HasPrefix(strings.ToLower(string(record.Session)), id) || strconv.Itoa(record.PID) == id
		lines = append(lines, loggedLine{run, text.InertJSON(line)})
		switch record.Event {
		case state.EventStart:
			run.pid = record.PID
		case state.EventKilled, state.EventSpared, state.EventUnkillable:
			run.fates = append(run.fates, record)
			if run.ended {
				// The front has finished a teardown that the guardian could not.
				last := &stories[run.lastStory]
				last.fates, run.fates = append(last.fates, record), nil
			}
		case state.EventEnd, state.EventState:
			if record.Event == state.EventEnd || record.State == lifecycle.Parking || record.Why != "" {
				record.Session, record.PID = run.session, cmp.Or(record.PID, run.pid)
				run.ended, run.lastStory = record.Event == state.EventEnd, len(stories)
				stories, run.fates = append(stories, story{record, run, run.fates}), nil
			}
		}
	})
	stories = slices.DeleteFunc(stories, func(s story) bool { return !s.run.chosen })
	return stories, slices.DeleteFunc(lines, func(l loggedLine) bool { return !l.run.chosen }), err
}

func (s story) tell(out io.Writer) {
	fmt.Fprintf(out, "%s  session %s  pid %d", s.Time.Local().Format("2006-01-02 15:04:05"), shortSession(s.Session), s.PID)
	if s.run.folder != "" {
		fmt.Fprint(out, "  ", showFolder(s.run.folder))
	}
	fmt.Fprintln(out, "\n ", text.Printable(s.headline()))
	for _, fate := range s.fates {
		line := fmt.Sprintf("%s %s (pid %d)", strings.Replace(string(fate.Event), "unkillable", "could not kill", 1), fate.Program, fate.PID)
		if fate.Why != "" {
			line += ": " + fate.Why
		}
		fmt.Fprintln(out, "   ", text.Printable(line))
	}
	if s.Processes > 0 {
		fmt.Fprintf(out, "  Freed %s.\n", cost(s.Processes, s.Memory))
	}
}

func (s story) headline() string {
	switch {
	case s.Event == state.EventEnd && s.Status != nil:
		return fmt.Sprintf("Ended (%s, status %d): %s.", s.Reason, *s.Status, s.Reason.InWords())
	case s.Event == state.EventEnd:
		return fmt.Sprintf("Ended (%s): %s.", s.Reason, s.Reason.InWords())
	case s.Why != "":
		return "The session " + s.Why + "."
	}
	return "Its claude was shut down, as " + lifecycle.Idle.InWords() + "."
}
