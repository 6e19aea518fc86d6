package integration

import (
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

func TestAnEditorRunThatStaysAfterEOFEndsInSilence(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host, _, _ := openWithTask(box, rig.Launch{})
	host.CloseInput()
	host.WantExit(0)
	box.AwaitOnly()
	box.AwaitEnd("input-closed")
	wantNoNotice(t, host.Stderr())
	if len(box.Journal(spec.SawEOF)) != 1 {
		t.Error("the EOF did not reach claude")
	}
}

// The minute that such a run gets is tested in lifecycle, where time costs nothing.
func TestAnyOtherRunFinishesItsWorkAfterEOF(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	working, _, tree := openWithTask(box, rig.Launch{SDK: true})
	working.CloseInput()
	outlast(t, "3s") // longer than an editor run gets
	box.WantAlive(tree...)
	box.Release("task")
	working.WantExit(0)
	box.AwaitOnly()
}
