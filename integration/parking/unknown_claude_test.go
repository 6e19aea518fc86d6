package parking

import (
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestAnUnfamiliarClaudeStillGetsPeerLossTheLockAndTheTeardown(t *testing.T) {
	t.Parallel()
	for name, quirks := range map[string]rig.Quirks{
		"no registry":           {NoRegistry: true},
		"some unknown messages": {UnknownMessages: true},
		"only unknown messages": {ForeignWire: true},
		"neither":               {NoRegistry: true, ForeignWire: true},
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			quirks.IgnoreEOF = true
			box.Env = box.Env.With(rig.WithQuirks(quirks))
			session := rig.NewSessionID()
			holder := box.Open(rig.Launch{Args: []string{"--session-id", session, box.StubbornMCP("first")}}, rig.Say("done"))
			holder.AwaitMatch("the answer", func(m rig.Message) bool { return m.Get("result").Str == "done" })
			server, helper := box.MCP("first")

			newcomer := box.Open(steps.WithMCP(box, rig.Launch{Args: steps.ResumeArgs(session)}))
			if server.Alive() || helper.Alive() {
				t.Error("the new claude started beside the old tree")
			}
			steps.WantNoSharedSession(t, box)

			box.MCP("mcp")
			newcomer.CloseStreams()
			box.AwaitOnly()
			box.AwaitEnd("peer-lost")
		})
	}
}

func TestWithoutARegistryTheWireNamesTheSession(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Env = box.Env.With(rig.WithQuirks(rig.Quirks{NoRegistry: true, UnknownMessages: true}))
	steps.WantTakeover(t, box)
}

func TestATurnThatTheLeashCannotReadIsWork(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	steps.ExitWhenIdle(box, "1s")
	box.Env = box.Env.With(rig.WithQuirks(rig.Quirks{NoRegistry: true, ForeignWire: true}))
	host, _ := steps.SilentAPICall(t, box)
	steps.Outlast(t, "2s")
	steps.WantRunning(t, box, host)
}
