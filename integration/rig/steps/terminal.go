package steps

import (
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
)

// EitherWay holds the same test true of a claude without the leash, and of one behind a link named claude.
func EitherWay(t *testing.T, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	InParallel(t, "bare", claude, func(t *testing.T, box *rig.Sandbox) {
		rig.SkipIfQuick(t, "it runs no leash")
		test(t, box)
	})
	WithAndWithoutPty(t, claude, test)
}

// WithAndWithoutPty runs a test behind a link named claude, with the terminal relayed and with it inherited.
func WithAndWithoutPty(t *testing.T, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	for name, relayed := range map[string]string{"relayed": "true", "inherited": "false"} {
		InParallel(t, name, claude, func(t *testing.T, box *rig.Sandbox) {
			box.LinkLeash()
			box.Set("park_terminals", relayed)
			test(t, box)
			if len(box.Log("start")) == 0 {
				t.Error("the leash never ran")
			}
		})
	}
}

func LeashedBox(t *testing.T, claude rig.Claude) *rig.Sandbox {
	box := rig.New(t, claude)
	box.LinkLeash()
	return box
}

// Registered waits for a claude with that status in the registry.
func Registered(t *testing.T, box *rig.Sandbox, status string) (claude rig.Process, session string) {
	t.Helper()
	rig.Eventually(t, "a claude that is "+status, func() bool {
		entries := box.Registry()
		at := slices.IndexFunc(entries, func(entry rig.RegistryEntry) bool { return entry.Status == status })
		if at >= 0 {
			claude, session = box.Track(entries[at].PID), entries[at].SessionID
		}
		return at >= 0
	})
	return claude, session
}

// UIPrompt marks the line of the real UI into which one types.
const UIPrompt = "❯"

// StartUI types keys that start the real claude, and waits until its UI is up.
func StartUI(t *testing.T, box *rig.Sandbox, terminal *rig.Terminal, keys string) rig.Process {
	t.Helper()
	defer box.TakeStartSlot()()
	terminal.Type(keys)
	terminal.Await(UIPrompt)
	claude, _ := Registered(t, box, "idle")
	return claude
}

// Submit enters a prompt into the real UI, and waits until the model has it.
func Submit(t *testing.T, box *rig.Sandbox, terminal *rig.Terminal, prompt rig.Prompt) {
	t.Helper()
	turns, drawn := len(box.API.Turns()), len(terminal.Bytes())
	terminal.Paste(string(prompt))
	rig.Eventually(t, "the UI to draw", func() bool { return len(terminal.Bytes()) > drawn })
	terminal.Type(rig.Enter)
	rig.Eventually(t, "the prompt at the model", func() bool { return len(box.API.Turns()) > turns })
}

// WantAnswer shows that the stand-in has the terminal.
func WantAnswer(terminal *rig.Terminal) {
	terminal.Type("hello" + rig.Enter)
	terminal.Await("ok\n")
}

func WantPrompt(t *testing.T, shell *rig.Terminal, status int) string {
	t.Helper()
	text, got := shell.Status()
	if got != status {
		t.Fatalf("the shell reports status %d, want %d", got, status)
	}
	return text
}

// Script writes a shell script, and returns its path.
func Script(box *rig.Sandbox, name string, lines ...string) string {
	path := box.Path("scripts", name)
	box.WriteFile(path, "#!/bin/sh\n"+strings.Join(lines, "\n")+"\n", 0o755)
	return path
}

// Session is the row of ps for the sandbox's first leashed run.
func Session(box *rig.Sandbox) gjson.Result {
	return gjson.Get(box.Verb("ps", "--json").Stdout, "#(leashed==true)")
}

func SubagentPrompt(prompt rig.Prompt) rig.Prompt {
	return rig.UseTool("Agent", rig.Object{"description": "test", "prompt": prompt, "subagent_type": "general-purpose", "run_in_background": true})
}
