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
