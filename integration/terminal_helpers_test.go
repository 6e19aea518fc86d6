package integration

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
)

// eitherWay holds the same test true of a claude without the leash, and of one behind a link named claude.
func eitherWay(t *testing.T, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	inParallel(t, "bare", claude, func(t *testing.T, box *rig.Sandbox) {
		rig.SkipIfQuick(t, "it runs no leash")
		test(t, box)
	})
	withAndWithoutPty(t, claude, test)
}

// withAndWithoutPty runs a test behind a link named claude, with the terminal relayed and with it inherited.
func withAndWithoutPty(t *testing.T, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	for name, relayed := range map[string]string{"relayed": "true", "inherited": "false"} {
		inParallel(t, name, claude, func(t *testing.T, box *rig.Sandbox) {
			box.LinkLeash()
			box.Set("park_terminals", relayed)
			test(t, box)
			if len(box.Log("start")) == 0 {
				t.Error("the leash never ran")
			}
		})
	}
}

func leashedBox(t *testing.T, claude rig.Claude) *rig.Sandbox {
	box := rig.New(t, claude)
	box.LinkLeash()
	return box
}

// leashedBothWays is inParallel for withAndWithoutPty.
func leashedBothWays(t *testing.T, name string, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		withAndWithoutPty(t, claude, test)
	})
}

// registered waits for a claude with that status in the registry.
func registered(t *testing.T, box *rig.Sandbox, status string) (claude rig.Process, session string) {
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

func parentOf(box *rig.Sandbox, child rig.Process) rig.Process {
	info, _ := child.Inspect()
	return box.Track(info.Parent)
}

// uiPrompt marks the line of the real UI into which one types.
const uiPrompt = "❯"

// startUI types keys that start the real claude, and waits until its UI is up.
func startUI(t *testing.T, box *rig.Sandbox, terminal *rig.Terminal, keys string) rig.Process {
	t.Helper()
	defer box.TakeStartSlot()()
	terminal.Type(keys)
	terminal.Await(uiPrompt)
	claude, _ := registered(t, box, "idle")
	return claude
}

// submit enters a prompt into the real UI, and waits until the model has it.
func submit(t *testing.T, box *rig.Sandbox, terminal *rig.Terminal, prompt rig.Prompt) {
	t.Helper()
	turns, drawn := len(box.API.Turns()), len(terminal.Bytes())
	terminal.Paste(string(prompt))
	rig.Eventually(t, "the UI to draw", func() bool { return len(terminal.Bytes()) > drawn })
	terminal.Type(rig.Enter)
	rig.Eventually(t, "the prompt at the model", func() bool { return len(box.API.Turns()) > turns })
}

// startStandIn types a command that starts the stand-in, and waits until that reads the terminal.
func startStandIn(t *testing.T, box *rig.Sandbox, terminal *rig.Terminal, command string) rig.Process {
	t.Helper()
	terminal.Type(command + rig.Enter)
	terminal.Await("stand-in ready")
	wantAnswer(terminal)
	claude, _ := registered(t, box, "idle")
	return claude
}

// wantAnswer shows that the stand-in has the terminal.
func wantAnswer(terminal *rig.Terminal) {
	terminal.Type("hello" + rig.Enter)
	terminal.Await("ok\n")
}

func wantPrompt(t *testing.T, shell *rig.Terminal, status int) string {
	t.Helper()
	text, got := shell.Status()
	if got != status {
		t.Fatalf("the shell reports status %d, want %d", got, status)
	}
	return text
}

// awaitJob runs a command, and waits until the shell describes its job with the pattern. It returns the match.
func awaitJob(t *testing.T, shell *rig.Terminal, command, pattern string) (state string) {
	t.Helper()
	rig.Eventually(t, "a job that is "+pattern, func() bool {
		jobs, _ := shell.Run(command)
		// Bash can miss a job's end during one of its built-ins, and then sees it only when it waits for a subshell.
		command, state = "(:); jobs -l", regexp.MustCompile(pattern).FindString(jobs)
		return state != ""
	})
	return state
}

// foreground continues the shell's job, and waits until claude runs.
func foreground(t *testing.T, shell *rig.Terminal, claude rig.Process) {
	t.Helper()
	shell.Type("fg" + rig.Enter)
	rig.Eventually(t, "claude to continue", func() bool { return !claude.Stopped() })
}

// script writes a shell script, and returns its path.
func script(box *rig.Sandbox, name string, lines ...string) string {
	path := box.Path("scripts", name)
	box.WriteFile(path, "#!/bin/sh\n"+strings.Join(lines, "\n")+"\n", 0o755)
	return path
}
