package verbs

import (
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestStopEndsTheWholeTreeAndSaysWhatItFreed(t *testing.T) {
	t.Parallel()
	for name, launch := range map[string]rig.Launch{"leashed": {SDK: true}, "bare": {SDK: true, Bare: true}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
				box.Set("leftovers", "auto")
				host, session, _ := steps.OpenWithTask(box, launch)
				host.Ask(rig.Nohup(box.Linger(rig.Linger{Name: "server", IgnoreTerm: true})))
				host.Ask(rig.Nohup("env CLAUDE_LEASH_KEEP=1 " + box.Linger(rig.Linger{Name: "kept"})))
				server, kept := box.Child("server"), box.Child("kept")
				result := box.Verb("stop", session[:8])
				steps.WantStatus(t, result, 0)
				steps.WantWords(t, result.Stdout, "Stopped pid "+steps.PidOf(host.Process), "freed", " processes, ", " MB")
				box.WantOnly(kept)
				steps.WantEmptyRegistry(t, box)
				steps.WantWords(t, box.Verb("log", session).Stdout, "claude-leash stop", "killed lingerer (pid "+steps.PidOf(server), "spared lingerer (pid "+steps.PidOf(kept), "Freed")
			})
		})
	}
}

func TestStoppingABareClaudeLeavesItsNeighboursAlone(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	other := box.Open(steps.WithMCP(box, rig.Launch{Bare: true}), rig.Nohup(box.Linger(rig.Linger{Name: "other"})))
	other.Result()
	server, helper := box.MCP("mcp")
	// The pager shares claude's process group and session.
	pipeline := box.Program(rig.Launch{Bare: true, SDK: true})
	pipeline.Argv = []string{"/bin/sh", "-c", rig.Quote(pipeline.Argv...) + " | " + box.Linger(rig.Linger{Name: "pager"})}
	claude := box.Spawn(pipeline).Claude()
	pager := box.Child("pager")
	steps.WantStatus(t, box.Verb("stop", steps.PidOf(claude)), 0)
	if claude.Alive() {
		t.Error("claude is still there")
	}
	box.WantAlive(pager, other.Process, server, helper, box.Child("other"))
}

func TestStopIdleTouchesOnlyWhatIsProvablyIdle(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	gate := box.API.NewGate()
	idle, blank := box.Open(rig.Launch{}, "hello"), box.Open(rig.Launch{})
	parked := box.Open(rig.Launch{Env: rig.Setting("idle_timeout", "200ms")}, "hello")
	turn, question := box.Open(rig.Launch{}, gate.Prompt), box.Open(rig.Launch{}, box.NeedsPermission())
	server := box.Open(rig.Launch{Env: rig.Setting("leftovers", "auto")}, rig.Nohup(box.Linger(rig.Linger{Name: "server"})))
	bare := box.Open(rig.Launch{Bare: true}, "hello")
	unknown := box.Spawn(rig.Program{Argv: []string{box.Leash, "-p", "hello"}, Env: rig.WithQuirks(rig.Quirks{NoRegistry: true, IgnoreEOF: true})})
	gate.AwaitRequest()
	question.Await(rig.KindQuestion)
	server.Result()
	box.Child("server")
	for p, state := range map[rig.Process]string{idle.Process: "idle", blank.Process: "blank", parked.Process: "parked", bare.Process: "idle", unknown.Process: "working"} {
		box.AwaitState(p, state)
	}

	result := box.Verb("stop", "--idle")
	steps.WantStatus(t, result, 0)
	steps.WantWords(t, result.Stdout, "Total: freed")
	for _, host := range []*rig.Host{idle, blank, parked} {
		host.WantExit(0)
	}
	box.WantAlive(turn.Process, question.Process, server.Process, box.Child("server"), bare.Process, unknown.Process)
	if ends := box.Log("end"); len(ends) != 3 {
		t.Errorf("want 3 ends, got %+v", ends)
	}
}

func TestStopRefusesAnIDThatFitsNoneOrTwo(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	const shared = "abcdef00-0000-4000-8000-00000000000"
	first := box.Open(rig.Launch{Args: []string{"--session-id", shared + "1"}})
	second := box.Open(rig.Launch{Args: []string{"--session-id", shared + "2"}})
	stranger := box.Spawn(rig.Program{Argv: []string{"/bin/sh", "-c", "read line"}})
	for _, ids := range [][]string{{"abcdef"}, {"ffff"}, {""}, {steps.PidOf(stranger.Process)}, {shared + "1", "mistyped"}} {
		result := box.Verb(append([]string{"stop"}, ids...)...)
		steps.WantStatus(t, result, 1)
		steps.WantNotice(t, result.Stderr)
	}
	box.WantAlive(first.Process, second.Process, stranger.Process)
	steps.WantStatus(t, box.Verb("stop", "ABCDEF"+shared[6:]+"2"), 0)
	second.WantExit(0)
	box.WantAlive(first.Process)
}
