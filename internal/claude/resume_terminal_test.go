package claude

import (
	"strings"
	"testing"
)

func TestThePlanForATerminal(t *testing.T) {
	ran := func(name, args string) []Command { return []Command{{Name: name, Args: args}} }
	for _, test := range []struct {
		args  string
		state TerminalState
		// want is the woken claude's arguments or, after "!", words of the obstacle.
		want string
	}{
		{"hello --verbose", TerminalState{}, "--verbose --resume=ID"},
		{"-c --prefill x -n name -- hello", TerminalState{Commands: ran("/cost", "")}, "--resume=ID"},
		{"--model a", TerminalState{Commands: ran("/model", "b"), Model: "b"}, "--model=b --resume=ID"},
		{"--model a", TerminalState{Commands: ran("/config", "theme=dark")}, "--model a --resume=ID"},
		{"--dangerously-skip-permissions", TerminalState{PermissionMode: "plan", Folders: []string{"/a"}},
			"--allow-dangerously-skip-permissions --permission-mode=plan --add-dir=/a --resume=ID"},
		{"", TerminalState{Commands: ran("/model", "b")}, "!the model that /model chose"},
		{"", TerminalState{Commands: ran("/settings", "model=b")}, "!the model that /config chose"},
		{"", TerminalState{Commands: ran("/goal", "win")}, "!/goal"},
		{"", TerminalState{Commands: ran("/brief", "")}, "!the command /brief"},
		{"", TerminalState{Commands: ran("/new\x1bone", "")}, "!does not know the command /new?one"},
		{"--channels x", TerminalState{}, "!the flag --channels"},
	} {
		s := newScene(t, test.args)
		s.writeTranscript()
		test.state.HasHistory, test.state.Prompted = true, true
		plan, err := s.invocation.PlanTerminal(test.state, s.around)
		if words, blocked := strings.CutPrefix(test.want, "!"); blocked || err != nil {
			if !blocked || err == nil || !strings.Contains(err.Error(), words) {
				t.Errorf("%q with %+v meets the obstacle %v, want %q", test.args, test.state, err, test.want)
			}
		} else if argv, _, _ := plan.Command(nil); strings.ReplaceAll(strings.Join(argv[1:], " "), parkedID, "ID") != test.want {
			t.Errorf("%q with %+v wakes with %q, want %q", test.args, test.state, argv, test.want)
		}
	}
}
