package teardown

import (
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestClosedSocketsLeaveNothing(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.EveryClaude, func(t *testing.T, box *rig.Sandbox) {
		host, _, _ := steps.OpenWithTask(box, rig.Launch{})
		host.CloseStreams()
		host.Wait()
		box.AwaitOnly()
		box.AwaitEnd("peer-lost")
		steps.WantEmptyRegistry(t, box)
	})
}

func TestALostReaderEndsEveryKindOfRun(t *testing.T) {
	t.Parallel()
	for name, launch := range map[string]rig.Launch{
		"editor on sockets": {},
		"editor on pipes":   {Pipes: true},
		"SDK on sockets":    {SDK: true},
		"SDK on pipes":      {SDK: true, Pipes: true},
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			host, _, _ := steps.OpenWithTask(box, launch)
			host.CloseOutput()
			host.WantExit(143) // claude's own, on SIGTERM
			box.AwaitOnly()
			box.AwaitEnd("peer-lost")
		})
	}
	steps.InParallel(t, "command", rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		gate := box.API.NewGate()
		run := box.Spawn(rig.Program{Argv: []string{box.Leash, box.StubbornMCP("mcp"), "-p", string(gate.Prompt)}, Pipes: true})
		gate.AwaitRequest()
		box.MCP("mcp")
		run.CloseOutput()
		run.WantExit(143)
		box.AwaitOnly()
		box.AwaitEnd("peer-lost")
	})
}

func TestAHalfCloseStillGetsTheWholeAnswer(t *testing.T) {
	t.Parallel()
	answer := strings.Repeat("word ", 50_000) + "end"
	steps.WithEach(t, steps.EveryClaude, func(t *testing.T, box *rig.Sandbox) {
		gate := box.API.NewGate()
		host := box.Open(steps.WithMCP(box, rig.Launch{}))
		host.Prompt(rig.Together(gate.Prompt, rig.Say(answer)))
		host.CloseInput()
		gate.AwaitRequest()
		steps.Outlast(t, "3s") // longer than an editor run gets once its prompts are answered
		gate.Release()
		if got := host.Result().Get("result").Str; got != answer {
			t.Errorf("got %d bytes of the answer's %d", len(got), len(answer))
		}
		host.WantExit(0)
		box.AwaitOnly()
	})
}
