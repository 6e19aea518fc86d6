package integration

import (
	"syscall"
	"testing"

	"claude-leash/integration/rig"
)

func TestASuspendedJobEndsWhenItsGuardianIsKilled(t *testing.T) {
	t.Parallel()
	withAndWithoutPty(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		claude := startStandIn(t, box, shell, "claude "+rig.Quote(box.StubbornMCP("mcp")))
		shell.Type(rig.CtrlZ)
		wantPrompt(t, shell, suspendedStatus)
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
	stopProcess(t, box.Track(row.GuardianPID))
	box.Track(row.PID).Signal(syscall.SIGKILL)
	box.AwaitOnly(shell.Process)
}
