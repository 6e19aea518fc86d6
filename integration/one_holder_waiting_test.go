package integration

import (
	"strconv"
	"testing"

	"claude-leash/integration/rig"
)

func TestAnEditorRunThatIsStoppedWhileItWaitsForTheLockAsksForItsPromptAgain(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	session := rig.NewSessionID()
	workingHolder(rig.Launch{SDK: true})(t, box, session)
	waiting := box.Start(rig.Launch{Args: resumeArgs(session)})
	waiting.Prompt("do not lose this")
	box.AwaitState(waiting.Process, "working")

	wantStatus(t, box.Verb("stop", strconv.Itoa(waiting.Process.PID)), 0)
	waiting.WantExit(75)
	wantNotice(t, waiting.Stderr(), "stopped", "send it again")
	theOnlyStart(t, box)
}
