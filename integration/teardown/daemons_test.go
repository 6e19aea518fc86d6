package teardown

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// wipers are servers that leave nothing of their environment to be read.
type wipers struct {
	box *rig.Sandbox
	// start is the one command that starts them all.
	start string
}

func newWipers(t *testing.T, box *rig.Sandbox) wipers {
	if !tracksHiders() {
		t.Skip("without a subreaper, a daemon that wipes its environment can escape altogether")
	}
	box.WriteFile(box.Path("nginx.conf"), fmt.Sprintf("pid %q;\nerror_log /dev/null;\nevents {}\n", box.Path("nginx.pid")), 0o644)
	w := wipers{box, rig.Quote(rig.Tool(t, "redis-server"), "--daemonize", "yes", "--port", "0", "--save", "", "--unixsocket", box.Path("r"), "--pidfile", box.Path("redis.pid")) +
		" && " + rig.Quote(rig.Tool(t, "nginx"), "-e", "/dev/null", "-p", box.Root, "-c", box.Path("nginx.conf")) +
		" && { nohup env -i " + rig.Quote(rig.Tool(t, "sleep")) + " 600 >/dev/null 2>&1 & echo $! >" + rig.Quote(box.Path("sleep.pid")) + "; }"}
	// The sandbox cannot know them by their environment, and must end them even if the test fails early.
	t.Cleanup(func() {
		for _, name := range []string{"redis", "nginx", "sleep"} {
			var pid int
			if content, err := os.ReadFile(box.Path(name + ".pid")); err == nil {
				_, _ = fmt.Sscan(string(content), &pid)
				box.Track(pid)
			}
		}
	})
	return w
}

func (w wipers) await(t *testing.T) (servers []rig.Process) {
	t.Helper()
	for _, name := range []string{"redis", "nginx", "sleep"} {
		pid, err := strconv.Atoi(steps.AwaitFile(t, w.box.Path(name+".pid")))
		rig.Check(t, err)
		servers = append(servers, w.box.Track(pid))
	}
	w.box.WantAlive(servers...)
	rig.Eventually(t, "nginx's worker", func() bool {
		for _, p := range w.box.Alive() {
			if info, _ := p.Inspect(); info.Parent == servers[1].PID {
				servers = append(servers, p)
			}
		}
		return len(servers) > 3
	})
	return servers
}

// hidingMCP returns the argument for an MCP server that starts the daemon "hidden" with an empty environment.
func hidingMCP(box *rig.Sandbox) string {
	server := box.StubbornMCPServer("mcp")
	script := box.Linger(rig.Linger{Name: "hidden", Detach: true, ClearEnv: true}) + `; exec "$@"`
	args := slices.Concat([]string{"-c", script, "sh", server["command"].(string)}, server["args"].([]string))
	return "--mcp-config=" + spec.JSON(rig.Object{"mcpServers": rig.Object{"mcp": rig.Object{"command": "/bin/sh", "args": args}}})
}

var everyRealClaude = []rig.Claude{rig.Real, rig.Previous, rig.Old}

func TestASessionParksAroundDaemonsThatWipeTheirEnvironment(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, everyRealClaude[:2], func(t *testing.T, box *rig.Sandbox) {
		box.Set("idle_timeout", "100ms")
		box.Set("max_silence", "200ms")
		box.Set("leftovers", "auto")
		daemons, gate := newWipers(t, box), box.API.NewGate()
		host := box.Open(rig.Launch{Args: []string{hidingMCP(box)}}, gate.Prompt)
		box.Child("hidden")
		host.Prompt(rig.Bash(daemons.start))
		gate.Release()
		host.Result()
		host.Result()
		servers := daemons.await(t)
		steps.AwaitParked(t, box)
		leash := []rig.Process{host.Process, box.Track(box.AwaitState(host.Process, "parked").GuardianPID)}
		box.WantOnly(append(leash, servers...)...)

		// The daemons that live on must not make the next claude's helper look like the Bash tool's.
		gate = box.API.NewGate()
		host.Prompt(gate.Prompt)
		box.Child("hidden")
		gate.Release()
		host.Result()
		steps.AwaitParked(t, box)
		steps.Outlast(t, "500ms")
		box.WantOnly(append(leash, servers...)...)

		host.CloseInput()
		host.WantExit(0)
		box.WantOnly()
	})
}

func TestACIStepLeavesDaemonsThatWipeTheirEnvironment(t *testing.T) {
	t.Parallel()
	step := func(args ...string) func(*testing.T, *rig.Sandbox) {
		return func(t *testing.T, box *rig.Sandbox) {
			daemons, gate := newWipers(t, box), box.API.NewGate()
			prompt := rig.Together(gate.Prompt, rig.Bash(daemons.start))
			release := box.TakeStartSlot()
			run := box.Spawn(rig.Program{Argv: slices.Concat([]string{box.Leash, hidingMCP(box)}, args, []string{"-p", string(prompt)}), Pipes: true})
			run.CloseInput()
			box.Child("hidden")
			gate.AwaitRequest()
			release()
			box.Verb("ps")
			gate.Release()
			run.WantExit(0)
			box.WantOnly(daemons.await(t)...)
			steps.WantNotice(t, run.Stderr(), "redis-server", "nginx", "sleep")
		}
	}
	steps.WithEach(t, everyRealClaude, step())
	steps.InParallel(t, "without a transcript", rig.Real, step("--no-session-persistence"))
}

func TestEOFToAParkedSessionTreatsLeftoversAsClaudesOwnExitDoes(t *testing.T) {
	t.Parallel()
	box := steps.ParkingBox(t, rig.StandIn)
	box.Set("leftovers", "auto")
	host := box.Open(rig.Launch{SDK: true}, rig.Bash(box.Linger(rig.Linger{Name: "server", Detach: true})))
	server := box.Child("server")
	steps.AwaitParked(t, box)
	host.CloseInput()
	host.WantExit(0)
	box.WantOnly(server)
	steps.WantNotice(t, host.Stderr(), strconv.Itoa(server.PID))
}

func TestARunExitsForInactivityOnlyOnceItsDetachedProcessHasEnded(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	steps.ExitWhenIdle(box, "200ms")
	box.Set("leftovers", "auto")
	host := box.Open(rig.Launch{}, rig.Nohup(box.Linger(rig.Linger{Name: "server"})))
	host.Result()
	server := box.Child("server")
	steps.AwaitParked(t, box)
	steps.WantSaid(t, host, "awake again")
	steps.AwaitParked(t, box)
	steps.Outlast(t, "500ms")
	box.WantAlive(host.Process, server)
	box.Release("server")
	host.WantExit(0)
	box.AwaitEnd("idle")
}
