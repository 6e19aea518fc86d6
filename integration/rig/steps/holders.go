package steps

import (
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

func WantNoSharedSession(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	if overlaps := box.Journal(spec.Overlapped); len(overlaps) > 0 {
		t.Errorf("two claudes held one session, %d times", len(overlaps))
	}
}

// WantTakeover shows that the lock and the control socket work.
func WantTakeover(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	holder := box.Open(rig.Launch{SDK: true})
	newcomer := box.Open(rig.Launch{SDK: true, Args: ResumeArgs(holder.Ask("hello").SessionID())})
	holder.WantExit(75)
	WantNoNotice(t, newcomer.Stderr())
	WantNoSharedSession(t, box)
	box.AwaitEnd("replaced")
}
