package holders

import (
	"strconv"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestAnEditorRunThatIsStoppedWhileItWaitsForTheLockAsksForItsPromptAgain(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	session := rig.NewSessionID()
	workingHolder(rig.Launch{SDK: true})(t, box, session)
	waiting := box.Start(rig.Launch{Args: steps.ResumeArgs(session)})
	waiting.Prompt("do not lose this")
	box.AwaitState(waiting.Process, "working")

	steps.WantStatus(t, box.Verb("stop", strconv.Itoa(waiting.Process.PID)), 0)
	waiting.WantExit(75)
	steps.WantNotice(t, waiting.Stderr(), "stopped", "send it again")
	steps.TheOnlyStart(t, box)
}
