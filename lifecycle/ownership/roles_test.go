package ownership

import (
	"strings"
	"testing"
	"time"

	"claude-leash/lifecycle"
)

func TestWhatClaudeRunsIsToldFromWhatWasLeftBehind(t *testing.T) {
	served := func(pid, parent int, input uint64, line string) Descendant {
		process := Process{Origin: OriginServer, Args: strings.Fields(line)}
		return Descendant{ID: ProcessID{PID: pid}, ParentPID: parent, Group: claudePID, Session: hostSession, Input: input, Process: process}
	}
	task := leader(20, claudePID, 1).from(OriginBash)
	for name, test := range map[string]struct {
		// Claude lives during the first scan, and is dead in the second. The last process is the one in question.
		first, second []Descendant
		want          SpareReason
	}{
		"a server named like an editor": {nil, []Descendant{served(20, guardianPID, 7, "idea")}, NotSpared},
		"one behind a launcher":         {nil, []Descendant{served(20, guardianPID, 7, "npx"), served(21, 20, 7, "idea")}, NotSpared},
		"one with a URL, seen before": {
			[]Descendant{served(20, claudePID, 7, "idea http://localhost")}, []Descendant{served(20, guardianPID, 7, "idea http://localhost")}, NotSpared,
		},
		"an editor that a server opened": {nil, []Descendant{served(20, guardianPID, 7, "node"), served(21, 20, 8, "gedit")}, SpareDesktop},
		"a browser with its streams":     {nil, []Descendant{served(21, guardianPID, 7, "firefox https://example.test")}, SpareDesktop},

		"a task that has replaced its shell": {[]Descendant{task}, []Descendant{leader(20, guardianPID, 1).from(OriginBash)}, NotSpared},
		"a job that a finished task left":    {[]Descendant{task}, []Descendant{leader(21, guardianPID, 1).in(20).from(OriginBash)}, SpareLeftover},

		"a hook from before the shutdown": {nil, []Descendant{leader(20, guardianPID, 1).from(OriginHook).piped()}, NotSpared},
		"an async SessionEnd hook":        {nil, []Descendant{leader(20, guardianPID, 11).from(OriginHook).piped()}, SpareHook},
	} {
		var classifier Classifier
		scan := Scan{KeepLeftovers: true, ShutdownAt: func() time.Time { return at(10) }}
		for _, scan.Descendants = range [][]Descendant{append([]Descendant{theClaude}, test.first...), test.second} {
			classifier.Classify(lifecycle.Policy{}, scan, func(ProcessID) bool { return false })
		}
		if got := test.second[len(test.second)-1].Spared; got != test.want {
			t.Errorf("%s: its spare reason is %q, want %q", name, got, test.want)
		}
	}
}

func TestOnlyASessionEndHookExtendsTheGrace(t *testing.T) {
	for name, test := range map[string]struct {
		born             int
		registered, want bool
	}{
		"started after the signal":             {11, true, true},
		"claude was leaving before that":       {9, false, true},
		"an async hook of a claude that hangs": {9, true, false},
	} {
		hook := leader(20, claudePID, test.born).from(OriginHook)
		hook.Attached = true
		if got := hook.RunsSessionEndHook(at(10), func() bool { return test.registered }); got != test.want {
			t.Errorf("%s: got %v", name, got)
		}
	}
}
