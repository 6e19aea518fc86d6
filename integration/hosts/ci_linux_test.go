package hosts

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/process"
	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// asInit makes the leash PID 1 of a new namespace, which needs no privilege.
func asInit(t *testing.T, box *rig.Sandbox, args ...string) []string {
	return append([]string{rig.Unshare(t), "--user", "--map-root-user", "--pid", "--fork", "--mount-proc", "setsid", box.Leash}, args...)
}

func TestAsPID1TheStatusIsClaudes(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	if result := box.Exec(rig.Program{Argv: asInit(t, box, "-p", box.StubbornMCP("mcp"), "hello")}); result != (rig.Result{Stdout: "ok\n"}) {
		t.Fatalf("got %+v", result)
	}
	if starts := box.Log("start"); len(starts) != 1 || starts[0].PID != 1 {
		t.Errorf("the leash was not PID 1: %v", starts)
	}
	steps.WantStatus(t, box.Exec(rig.Program{Argv: asInit(t, box, "--", "sh", "-c", "exit 3")}), 3)
	// PID 1 cannot die of its own signal.
	steps.WantStatus(t, box.Exec(rig.Program{Argv: asInit(t, box, "--", "sh", "-c", "kill -KILL $$")}), 137)
}

func TestAsPID1TheLeashPassesOnSIGTERM(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	gate := box.API.NewGate()
	run := box.Spawn(rig.Program{Argv: asInit(t, box, "-p", string(gate.Prompt))})
	gate.AwaitRequest()
	table, err := process.All()
	rig.Check(t, err)
	for _, info := range table {
		if info.Parent == run.Process.PID {
			info.Signal(syscall.SIGTERM)
		}
	}
	run.WantExit(143)
	if len(box.Journal(spec.Exited)) != 1 {
		t.Error("claude had no graceful exit")
	}
	box.AwaitOnly()
}

func TestAsPID1TheLeashReapsOrphans(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	// A zombie keeps its folder in /proc.
	const orphan = `pid=$(sh -c 'sleep 0.1 >/dev/null & echo $!'); while [ -e /proc/$pid ]; do sleep 0.1; done`
	steps.WantStatus(t, box.Exec(rig.Program{Argv: asInit(t, box, "--", "sh", "-c", orphan)}), 0)
}

func TestAsPID1OnATerminalClaudeCanBeTypedInto(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	// As under "docker run -it", PID 1 leads the terminal's session. setsid --ctty can take no terminal from another session.
	argv := asInit(t, box)
	inner := strings.Replace(rig.Quote(argv...), "'setsid'", "'setsid' --ctty", 1)
	terminal := box.OpenTerminal(rig.Program{Argv: []string{rig.Tool(t, "perl"), "-e", `$SIG{HUP} = sub {}; ioctl STDIN, $ARGV[0], 0; exec $ARGV[1]`, strconv.Itoa(syscall.TIOCNOTTY), inner}})
	steps.WantAnswer(terminal)
	terminal.Type(rig.CtrlZ)
	steps.WantAnswer(terminal)
	terminal.Type(rig.CtrlC)
	box.AwaitEnd("exited")
	box.AwaitOnly()
}
