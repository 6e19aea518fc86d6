package terminal

import (
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestASuspendedJobEndsWhenItsGuardianIsKilled(t *testing.T) {
	t.Parallel()
	steps.WithAndWithoutPty(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		claude := startStandIn(t, box, shell, "claude "+rig.Quote(box.StubbornMCP("mcp")))
		shell.Type(rig.CtrlZ)
		steps.WantPrompt(t, shell, suspendedStatus)
		parentOf(box, claude).Signal(syscall.SIGKILL)
		box.AwaitOnly(shell.Process)
	})
}

// Behind the pty the guardian has a session of its own, so the kernel does not continue it as an orphaned job.
func TestAStoppedGuardianInATerminalEndsWhenTheFrontIsKilled(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	shell := standInUI(t, box)
	row := box.PS()[0]
	steps.StopProcess(t, box.Track(row.GuardianPID))
	box.Track(row.PID).Signal(syscall.SIGKILL)
	box.AwaitOnly(shell.Process)
}
