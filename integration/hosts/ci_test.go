package hosts

import (
	"os"
	"regexp"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// runStep runs a script as a CI step does: with pipes for streams, and no terminal.
func runStep(t *testing.T, box *rig.Sandbox, commands string) rig.Result {
	t.Helper()
	defer box.TakeStartSlot()()
	return box.Exec(stepOf(t, commands))
}

func stepOf(t *testing.T, commands string) rig.Program {
	return rig.Program{Argv: []string{rig.Tool(t, "bash"), "-eo", "pipefail", "-c", commands}, Pipes: true}
}

// varying is what differs between any two runs: IDs, times and pids.
var varying = regexp.MustCompile(`[0-9a-f]{8}-[0-9a-f-]{27}|msg_\w+|_ms":[\d.]+|\d{4}-\d\d-\d\dT[\d:.]+Z|\d+\.sock`)

func TestTheRealClaudeGivesTheSameOutputAndStatus(t *testing.T) {
	t.Parallel()
	const initialize = `{"jsonrpc":"2.0","id":1,"method":"initialize","params":{"protocolVersion":"2024-11-05","capabilities":{},"clientInfo":{"name":"test","version":"1"}}}`
	for name, step := range map[string]struct{ commands, want string }{
		"text":        {`echo 'SAY: piped' | claude -p`, "piped\n"},
		"json":        {`claude -p --output-format json hello`, `"result":"ok"`},
		"stream-json": {`claude -p --output-format stream-json --verbose hello`, `"result":"ok"`},
		"version":     {`claude --version | head -n 1`, string(rig.Real)},
		"bad flag":    {`claude --no-such-flag 2>&1`, "--no-such-flag"},
		"mcp list":    {`claude mcp list`, "No MCP servers"},
		"mcp serve":   {`{ echo '` + initialize + `'; until [ -s reply ]; do sleep 0.1; done; } | claude mcp serve >reply; cat reply; rm reply`, "serverInfo"},
	} {
		steps.InParallel(t, name, rig.Real, func(t *testing.T, box *rig.Sandbox) {
			bare := runStep(t, box, step.commands)
			box.LinkLeash()
			leashed := runStep(t, box, step.commands)
			bare.Stdout, leashed.Stdout = varying.ReplaceAllString(bare.Stdout, "…"), varying.ReplaceAllString(leashed.Stdout, "…")
			if leashed != bare || !strings.Contains(bare.Stdout, step.want) {
				t.Errorf("without the leash: %+v\nwith it: %+v", bare, leashed)
			}
			box.AwaitEnd("exited")
			box.WantOnly()
		})
	}
}

func TestARealClaudeCallsClaudeFromItsBashTool(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.Real)
	inner := rig.Bash(`claude -p 'SAY: inner' >../inner </dev/null; echo $? >>../inner`)
	if result := runStep(t, box, "claude -p --permission-mode default "+rig.Quote(string(inner))); result != (rig.Result{Stdout: "ok\n"}) {
		t.Errorf("the outer claude gave %+v", result)
	}
	if got := steps.AwaitFile(t, box.Path("inner")); got != "inner\n0" {
		t.Errorf("the inner claude gave %q", got)
	}
	if ends := box.Log("end"); len(ends) != 2 {
		t.Errorf("want two leashed runs, got %v", ends)
	}
	box.WantOnly()
}

func TestAStepEndsWhenClaudeDoes(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.StandIn)
	// The runner, like cat, waits for EOF, which the helper would put off for ever.
	steps.BeforeClaude(box, box.Linger(rig.Linger{Name: "helper", Detach: true, KeepOutput: true, IgnoreTerm: true}))
	if result := runStep(t, box, "claude -p hello 2>&1 | cat"); result != (rig.Result{Stdout: "ok\n"}) {
		t.Errorf("the step gave %+v", result)
	}
	box.WantOnly()
}

func TestLeftoversDecidesWhatOutlivesAStep(t *testing.T) {
	t.Parallel()
	for setting, outlives := range map[string]bool{"auto": true, "keep": true, "kill": false} {
		steps.InParallel(t, setting, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			box.LinkLeash()
			box.Set("leftovers", setting)
			prompt := rig.Bash("nohup " + box.Linger(rig.Linger{Name: "server"}) + " >/dev/null 2>&1 & until [ -e " + rig.Quote(spec.MarkPath(box.Root, "server")) + " ]; do sleep 0.1; done")
			result := runStep(t, box, "claude -p "+rig.Quote(box.StubbornMCP("mcp"), string(prompt)))
			steps.WantStatus(t, result, 0)
			if outlives {
				box.WantOnly(box.Child("server"))
			} else {
				box.WantOnly()
			}
			if outlives {
				steps.WantNotice(t, result.Stderr, "left running", "lingerer")
			} else {
				steps.WantNoNotice(t, result.Stderr)
			}
		})
	}
}

func TestAPrintThatHangsAfterItsAnswerTimesOut(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.StandIn)
	box.Set("idle_timeout", "2s")
	box.Env = box.Env.With(rig.WithQuirks(rig.Quirks{IgnoreEOF: true}))
	gate := box.API.NewGate()
	run := box.Spawn(stepOf(t, "claude -p "+rig.Quote(box.StubbornMCP("mcp"), string(gate.Prompt))))
	gate.AwaitRequest()
	steps.Outlast(t, "3s")
	gate.Release()
	run.WantExit(124)
	steps.WantNotice(t, run.Stderr(), "idle")
	if run.Stdout() != "ok\n" {
		t.Errorf("the output is %q", run.Stdout())
	}
	box.WantOnly()
}

func TestAPrintThatWaitsForASubagentIsNotIdle(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.Real)
	box.Set("idle_timeout", "4s")
	gate := box.API.NewGate()
	started := box.TakeStartSlot()
	run := box.Spawn(stepOf(t, "claude -p --permission-mode default "+rig.Quote(string(steps.SubagentPrompt(gate.Prompt)))+" </dev/null"))
	gate.AwaitRequest()
	started()
	steps.Outlast(t, "6s")
	if ends := box.Log("end"); len(ends) > 0 {
		t.Fatalf("the run ended as %s", ends[0].Reason)
	}
	gate.Release()
	run.Wait()
	box.WantOnly()
}

func TestARunPastMaxRuntimeTimesOut(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.StandIn)
	box.Set("max_runtime", "4s")
	steps.BeforeClaude(box, "echo so far")
	result := runStep(t, box, "claude -p "+rig.Quote(box.StubbornMCP("mcp"), string(box.API.NewGate().Prompt)))
	steps.WantStatus(t, result, 124)
	steps.WantNotice(t, result.Stderr, "max_runtime of 4s")
	if result.Stdout != "so far\n" {
		t.Errorf("the output is %q", result.Stdout)
	}
	box.WantOnly()
}

func TestACommandWhoseReaderHasGoneEnds(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.StandIn)
	run := box.Spawn(stepOf(t, "exec claude -p "+rig.Quote(box.StubbornMCP("mcp"), string(box.API.NewGate().Prompt))))
	box.MCP("mcp")
	run.CloseOutput()
	run.WantExit(143)
	box.AwaitEnd("peer-lost")
	box.WantOnly()
}

func TestAStepInAnOddEnvironmentIsStillSupervised(t *testing.T) {
	t.Parallel()
	for name, prefix := range map[string]string{
		"no HOME":         "unset HOME;",
		"missing HOME":    "HOME=/dev/null/home",
		"SIGCHLD ignored": perl(`$SIG{CHLD} = "IGNORE"; exec @ARGV`),
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			box.LinkLeash()
			result := runStep(t, box, prefix+" claude -p "+rig.Quote(box.StubbornMCP("mcp"), string(rig.ExitWith(3))))
			steps.WantStatus(t, result, 3)
			if lines := steps.LeashLines(result.Stderr); len(lines) > 1 {
				t.Errorf("the leash said more than one line: %q", lines)
			}
			box.WantOnly()
		})
	}
}

func TestAStepWithAReadOnlyHomeIsStillSupervised(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.StandIn)
	rig.Check(t, os.Chmod(box.Config, 0o555))
	rig.Check(t, os.Chmod(box.Home, 0o555))
	steps.BeforeClaude(box, box.Linger(rig.Linger{Name: "helper", Detach: true}))
	commands := "claude -p hello"
	if os.Getuid() == 0 {
		// Nothing is read-only to root, until it gives up its privileges.
		commands = rig.Quote(rig.Unshare(t), "--user") + " " + commands
	}
	result := runStep(t, box, commands)
	steps.WantStatus(t, result, 0)
	steps.WantNotice(t, result.Stderr, box.Config)
	box.WantOnly()
}
