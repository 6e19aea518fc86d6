package parking

import (
	"strings"
	"sync"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestParkFreesAQuietSessionWhichWakesOnTheNextMessage(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
		// Neither setting lets it park by itself.
		steps.ExitWhenIdle(box, "off")
		host := box.Open(steps.WithMCP(box, rig.Launch{SDK: true}), "hello")
		session, guardian := host.Result().SessionID(), host.Guardian()
		box.MCP("mcp")
		box.AwaitState(host.Process, "idle")
		steps.WantWords(t, box.Verb("ps", "--tree").Stdout, "leash (faces the host)", "leash (supervises claude)", "mcp-server (MCP server mcp)")

		result := box.Verb("park", session[:8])
		steps.WantStatus(t, result, 0)
		steps.WantWords(t, result.Stdout, "Parked pid "+steps.PidOf(host.Process), "freed 3 processes")
		box.WantOnly(host.Process, guardian)
		steps.WantWords(t, box.Verb("park", session).Stdout, "Already parked")
		steps.WantWords(t, box.Verb("ps").Stdout, "parked as claude-leash park asked for it")
		if again := host.Ask("again"); again.SessionID() != session {
			t.Errorf("woke as another session: %s", again)
		}
		log := box.Verb("log").Stdout
		steps.WantWords(t, log, "Parked, as claude-leash park asked for it.", "Freed 3 processes", "Woken by a prompt.")
		steps.WantCountsToAgree(t, log)
	})
}

func TestParkGivesTheReasonForAnyOtherSessionAndEndsNothing(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	gate := box.API.NewGate()
	unsaved := box.Open(rig.Launch{Args: []string{"--no-session-persistence"}}, "hello")
	task := box.Open(rig.Launch{}, rig.Background(box.Linger(rig.Linger{Name: "task"})))
	bare := box.Open(rig.Launch{Bare: true}, "hello")
	command := box.Spawn(rig.Program{Argv: []string{box.Leash, "-p", "hello"}, Env: rig.WithQuirks(rig.Quirks{IgnoreEOF: true})})
	turn, question := box.Open(rig.Launch{}, gate.Prompt), box.Open(rig.Launch{}, box.NeedsPermission())
	quiet, blank := box.Open(rig.Launch{}, "hello"), box.Open(rig.Launch{})
	gate.AwaitRequest()
	question.Await(rig.KindQuestion)
	task.Result()
	unsaved.Result()
	for _, p := range []rig.Process{unsaved.Process, bare.Process, command.Process, quiet.Process} {
		box.AwaitState(p, "idle")
	}
	reasons := map[*rig.Run]string{
		unsaved.Run: "transcript", task.Run: "background task", bare.Run: "without the leash", command: "one-off command",
		turn.Run: "turn running", question.Run: "question open",
	}
	var claudes []rig.Process
	for run, reason := range reasons {
		claudes = append(claudes, run.Claude())
		result := box.Verb("park", steps.PidOf(run.Process))
		steps.WantStatus(t, result, 1)
		steps.WantNotice(t, result.Stderr, "cannot park pid "+steps.PidOf(run.Process), reason)
	}
	if row := steps.Listed(t, box, unsaved.Process, "ps"); !strings.Contains(row.Get("cannot_park").Str, "transcript") {
		t.Errorf("ps does not keep the reason: %s", row)
	}

	result := box.Verb("park", "--idle")
	steps.WantStatus(t, result, 0)
	steps.WantWords(t, result.Stdout, "Parked pid "+steps.PidOf(quiet.Process), "Parked pid "+steps.PidOf(blank.Process), "Total: freed 2 processes")
	for run, reason := range reasons {
		steps.WantWords(t, result.Stdout, "Left pid "+steps.PidOf(run.Process), reason)
	}
	if box.WantAlive(claudes...); len(box.Log("end")) > 0 {
		t.Errorf("a run ended: %+v", box.Log("end"))
	}
	steps.WantSaid(t, unsaved, "unharmed")
}

func TestParksThatCrossPromptsLoseNone(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{})
	const rounds = 10
	for range rounds {
		var parking sync.WaitGroup
		for range 2 {
			command := box.Command(rig.Program{Argv: []string{box.Leash, "park", "--idle"}})
			parking.Go(func() {
				if output, err := command.CombinedOutput(); err != nil {
					t.Errorf("park: %v: %s", err, output)
				}
			})
		}
		steps.WantSaid(t, host, "here")
		parking.Wait()
	}
	if results := strings.Count(host.Stdout(), `"type":"result"`); results != rounds || len(box.Log("end")) > 0 {
		t.Errorf("%d results for %d prompts, and the ends %+v", results, rounds, box.Log("end"))
	}
}

func TestARunOfTheReleasedLeashIsListedAndParked(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	current := box.Leash
	box.Leash = rig.ReleasedLeash(t)
	old := box.Open(rig.Launch{}, "hello")
	old.Result()
	box.Leash = current
	claude := old.Claude()
	box.AwaitState(old.Process, "idle")

	steps.WantWords(t, box.Verb("ps").Stdout, "parks in ")
	steps.WantStatus(t, box.Verb("park", steps.PidOf(old.Process)), 0)
	box.AwaitDead(claude)
	steps.WantSaid(t, old, "unharmed")
}

func TestStopIdleParksASessionThatWouldComeBackMorePermissive(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
		host := box.Open(rig.Launch{}, "hello")
		host.Result()
		host.Call("set_permission_mode", rig.Object{"mode": "plan"})
		box.AwaitState(host.Process, "idle")
		steps.WantWords(t, box.Verb("stop", "--idle").Stdout, "Parked pid "+steps.PidOf(host.Process), "more permissive", "freed 1 process")
		steps.WantWords(t, box.Verb("stop", "--idle").Stdout, "Left pid "+steps.PidOf(host.Process), "parked", "more permissive")

		host.Prompt("again")
		if init := host.Await(rig.KindInit); init.Get("permissionMode").Str != "plan" {
			t.Errorf("it woke as %s", init)
		}
		host.Result()
		host.Call("set_permission_mode", rig.Object{"mode": "default"})
		box.AwaitState(host.Process, "idle")
		steps.WantWords(t, box.Verb("stop", "--idle").Stdout, "Stopped pid "+steps.PidOf(host.Process))
		host.WantExit(0)
	})
}
