package verbs

import (
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestEachVerbTakesASessionsName(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
		named := box.Open(rig.Launch{Args: []string{"--name", "Fix the login"}}, "hello")
		other := box.Open(rig.Launch{Args: []string{"--name", "Fix the logout"}}, "hello")
		session := named.Result().SessionID()
		other.Result()
		box.AwaitState(named.Process, "idle")

		steps.WantStatus(t, box.Verb("park", "Fix the log"), 1)
		steps.WantStatus(t, box.Verb("park", "Fix the login"), 0)
		box.AwaitState(named.Process, "parked")
		steps.WantWords(t, box.Verb("log", "Fix the login").Stdout, session[:8], "Parked")
		steps.WantStatus(t, box.Verb("stop", "fix the LOGIN"), 0)
		named.WantExit(0)
		steps.WantSaid(t, other, "untouched")
	})
}

func TestATitleNamesASessionAlsoAfterItsEnd(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	host := box.Open(rig.Launch{}, "hello")
	session := host.Result().SessionID()
	host.Call("rename_session", rig.Object{"title": "Été 2026"})
	steps.WantStatus(t, box.Verb("stop", "Été 2026"), 0)
	steps.WantWords(t, box.Verb("log", "Été 2026").Stdout, session[:8], "stopped")
}

func TestANameThatFitsTwoSessionsIsRefusedWithBothListed(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	twin := rig.Launch{Args: []string{"--name", "twin"}}
	first, second := box.Open(twin, "hello"), box.Open(twin, "hello")
	first.Result()
	second.Result()
	for _, verb := range []string{"park", "wake", "keep", "stop", "log"} {
		result := box.Verb(verb, "twin")
		steps.WantStatus(t, result, 1)
		steps.WantNotice(t, result.Stderr, "more than one", "pid "+steps.PidOf(first.Process), "pid "+steps.PidOf(second.Process))
	}
	steps.WantRunning(t, box, first)
	steps.WantRunning(t, box, second)
}
