package teardown

import (
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// newBoxWithout makes a sandbox whose leash leaves these features of Linux unused, and no others.
func newBoxWithout(t *testing.T, features string) *rig.Sandbox {
	box := rig.New(t, rig.StandIn)
	box.Set("without", features)
	return box
}

func TestTheTrackerRemembersAHiderThatItSawDuringATurn(t *testing.T) {
	t.Parallel()
	box := newBoxWithout(t, "subreaper")
	killHiders(box)
	hides := box.Linger(rig.Linger{Name: "hider", ClearEnv: true})
	host := box.Open(rig.Launch{}, "hello")
	host.Result()
	host.Ask(rig.SpawnFrom(spec.FromMCP, box.Linger(rig.Linger{Name: "gate"})+"; "+box.Linger(rig.Linger{Name: "parent", Detach: true, Runs: "exec " + hides})))
	box.Child("gate")
	steps.Outlast(t, "1s")

	turn := box.API.NewGate()
	host.Prompt(turn.Prompt)
	turn.AwaitRequest()
	box.Release("gate")
	parent, hider := box.Child("parent"), box.Child("hider")
	steps.Outlast(t, "2s")
	box.Release("parent")
	box.AwaitDead(parent)
	steps.Terminate(host)
	box.WantOnly()
	steps.WantLogged(t, box, "killed", hider)
}

func TestTheTrackerTakesNoLeakedMarkerForProof(t *testing.T) {
	t.Parallel()
	box := newBoxWithout(t, "subreaper")
	host := box.Open(steps.WithMCP(box, rig.Launch{}))
	_, helper := box.MCP("mcp")

	// The test stands for a server such as atd, which runs a job with the environment of its client.
	copied := rig.Env{}
	for _, entry := range helper.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		copied[name] = value
	}
	if copied["CLAUDE_LEASH_RUN"] == "" {
		t.Fatal("the helper has no marker to leak")
	}
	script := "(" + box.Linger(rig.Linger{Name: "orphan"}) + " &); exec " + box.Linger(rig.Linger{Name: "job"})
	box.Spawn(rig.Program{Argv: []string{"/bin/sh", "-c", script}, Env: copied})
	job, orphan := box.Child("job"), box.Child("orphan")
	steps.Terminate(host)
	box.WantOnly(job, orphan)
}

func TestWhatAShellLeftToTheLeashIsNotTheLeashs(t *testing.T) {
	t.Parallel()
	box := newBoxWithout(t, "")
	program := box.Program(steps.WithMCP(box, rig.Launch{}))
	script := box.Linger(rig.Linger{Name: "inherited"}) + ` >/dev/null 2>&1 & exec "$@"`
	program.Argv = append([]string{"/bin/sh", "-c", script, "sh"}, program.Argv...)
	host := &rig.Host{Run: box.Spawn(program)}
	steps.WantSaid(t, host, "hello")
	inherited := box.Child("inherited")
	box.MCP("mcp")

	// Now the teardown is up to the very process that has the stranger for a child.
	host.Guardian().Signal(syscall.SIGKILL)
	host.Wait()
	box.WantOnly(inherited)
}
