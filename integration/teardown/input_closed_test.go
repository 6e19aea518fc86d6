package teardown

import (
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

func TestAnEditorRunThatStaysAfterEOFEndsInSilence(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host, _, _ := steps.OpenWithTask(box, rig.Launch{})
	host.CloseInput()
	host.WantExit(0)
	box.AwaitOnly()
	box.AwaitEnd("input-closed")
	steps.WantNoNotice(t, host.Stderr())
	if len(box.Journal(spec.SawEOF)) != 1 {
		t.Error("the EOF did not reach claude")
	}
}

// The minute that such a run gets is tested in lifecycle, where time costs nothing.
func TestAnyOtherRunFinishesItsWorkAfterEOF(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	working, _, tree := steps.OpenWithTask(box, rig.Launch{SDK: true})
	working.CloseInput()
	steps.Outlast(t, "3s") // longer than an editor run gets
	box.WantAlive(tree...)
	box.Release("task")
	working.WantExit(0)
	box.AwaitOnly()
}
