package integration

import (
	"testing"
	"time"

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

func TestAnyOtherRunGetsAMinuteAfterEOFAndItsWork(t *testing.T) {
	// The minute passes while this test waits for its turn.
	box := rig.New(t, rig.StandIn)
	working, _, tree := openWithTask(box, rig.Launch{SDK: true})
	working.CloseInput()
	stuck := box.Open(rig.Launch{SDK: true, Env: rig.WithQuirks(rig.Quirks{IgnoreEOF: true})}, "hello")
	stuck.Result()
	closed := time.Now()
	stuck.CloseInput()
	t.Parallel()

	rig.Eventually(t, "half of the minute", func() bool {
		if !stuck.Process.Alive() && time.Since(closed) < time.Minute {
			t.Fatalf("ended after only %v", time.Since(closed))
		}
		return time.Since(closed) > time.Minute/2
	})
	stuck.WantExit(124)
	wantNotice(t, stuck.Stderr())
	box.AwaitEnd("input-closed")

	box.WantAlive(tree...)
	box.Release("task")
	working.WantExit(0)
	box.AwaitOnly()
}
