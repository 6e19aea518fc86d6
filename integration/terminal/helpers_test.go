package terminal

import (
	"regexp"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// leashedBothWays is inParallel for withAndWithoutPty.
func leashedBothWays(t *testing.T, name string, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		steps.WithAndWithoutPty(t, claude, test)
	})
}

func parentOf(box *rig.Sandbox, child rig.Process) rig.Process {
	info, _ := child.Inspect()
	return box.Track(info.Parent)
}

// startStandIn types a command that starts the stand-in, and waits until that reads the terminal.
func startStandIn(t *testing.T, box *rig.Sandbox, terminal *rig.Terminal, command string) rig.Process {
	t.Helper()
	terminal.Type(command + rig.Enter)
	terminal.Await("stand-in ready")
	steps.WantAnswer(terminal)
	claude, _ := steps.Registered(t, box, "idle")
	return claude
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
