package teardown

import (
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// A quietWork opens a session that is at work without a word, and returns what ends that work.
type quietWork func(t *testing.T, box *rig.Sandbox) (host *rig.Host, finish func())

func queuedPrompt(_ *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
	gate := box.API.NewGate()
	host := box.Open(rig.Launch{SDK: true}, "hello", gate.Prompt)
	host.Result()
	gate.AwaitRequest()
	return host, func() { gate.Release(); host.Result() }
}

// lingeringCommand makes the work a process of the Bash tool's.
func lingeringCommand(run func(command string) rig.Prompt) quietWork {
	return func(_ *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
		host := box.Open(rig.Launch{}, run(box.Linger(rig.Linger{Name: "work"})))
		work := box.Child("work")
		return host, func() {
			box.WantAlive(work)
			box.Release("work")
			host.Result()
		}
	}
}

func openQuestion(_ *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
	host := box.Open(rig.Launch{}, box.NeedsPermission())
	question := host.Await(rig.KindQuestion)
	return host, func() { host.Allow(question); host.Result() }
}

func backgroundSubagent(_ *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
	gate := box.API.NewGate()
	host := box.Open(rig.Launch{}, rig.UseTool("Agent", rig.Object{
		"description": "slow helper", "prompt": gate.Prompt, "subagent_type": "general-purpose", "run_in_background": true,
	}))
	gate.AwaitRequest()
	host.Result()
	return host, func() { gate.Release(); host.Await("system/task_notification") }
}

func cronSchedule(_ *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
	host := box.Open(rig.Launch{}, rig.UseTool("CronCreate", rig.Object{"cron": "0 0 1 1 *", "prompt": "happy new year", "recurring": true}))
	created := host.AwaitMatch("the schedule's ID", func(m rig.Message) bool { return m.Get("tool_use_result.id").Exists() })
	host.Result()
	return host, func() { host.Ask(rig.UseTool("CronDelete", rig.Object{"id": created.Get("tool_use_result.id").Str})) }
}

func slowStart(_ *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
	box.AddHook(rig.Hook{Event: "SessionStart", Command: box.Linger(rig.Linger{Name: "hook"})})
	host := box.Start(rig.Launch{})
	initialize := host.Request("initialize", nil)
	box.Child("hook")
	return host, func() { box.Release("hook"); host.Reply(initialize) }
}

func unansweredRequest(t *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
	host := box.Open(rig.Launch{}, "hello")
	host.Result()
	claude := host.Claude()
	claude.Signal(syscall.SIGSTOP)
	rig.Eventually(t, "claude to stop", claude.Stopped)
	request := host.Request("mcp_status", nil)
	return host, func() { claude.Signal(syscall.SIGCONT); host.Reply(request) }
}

func TestQuietWorkSurvivesTheTimeoutAndIsFreedAfterwards(t *testing.T) {
	t.Parallel()
	standInOnly := []rig.Claude{rig.StandIn}
	for _, c := range []struct {
		name    string
		claudes []rig.Claude
		work    quietWork
	}{
		{"silent API call", steps.NewClaudes, steps.SilentAPICall},
		{"long command", steps.NewClaudes, lingeringCommand(rig.Bash)},
		{"permission request", steps.NewClaudes, openQuestion},
		{"background task", steps.NewClaudes, lingeringCommand(rig.Background)},
		{"subagent", []rig.Claude{rig.Real}, backgroundSubagent},
		{"schedule", steps.EveryClaude, cronSchedule},
		{"queued prompt", standInOnly, queuedPrompt},
		{"slow start", standInOnly, slowStart},
		{"request of the host's", standInOnly, unansweredRequest},
	} {
		for _, claude := range c.claudes {
			steps.InParallel(t, c.name+"/"+string(claude), claude, func(t *testing.T, box *rig.Sandbox) {
				steps.ExitWhenIdle(box, "2s")
				host, finish := c.work(t, box)
				steps.Outlast(t, "4s")
				steps.WantRunning(t, box, host)
				finish()
				host.Wait()
				box.AwaitEnd("idle")
				box.AwaitOnly()
			})
		}
	}
}

func TestAScheduledWakeUpIsAwaited(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	steps.ExitWhenIdle(box, "1s")
	host := box.Open(rig.Launch{}, rig.UseTool("ScheduleWakeup", rig.Object{"delaySeconds": 3, "prompt": rig.Say("awake")}))
	host.Result()
	if result := host.Result(); result.Get("result").Str != "awake" {
		t.Errorf("the wake-up gave %s", result)
	}
	host.WantExit(0)
	box.AwaitEnd("idle")
}

func TestWhatIsNotWorkDoesNotKeepASession(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	steps.ExitWhenIdle(box, "1s")
	gate := box.API.NewGate()
	host := box.Open(rig.Launch{}, rig.Together(
		rig.Nohup("env CLAUDE_LEASH_KEEP=1 "+box.Linger(rig.Linger{Name: "kept"})),
		rig.SpawnFrom(spec.FromHook, box.Linger(rig.Linger{Name: "worker", Detach: true})),
		rig.SpawnFrom(spec.FromMCP, box.Linger(rig.Linger{Name: "helper", Detach: true})),
	), gate.Prompt)
	kept, worker := box.Child("kept"), box.Child("worker")
	box.Child("helper")
	gate.Release()
	host.WantExit(0)
	box.AwaitOnly(kept, worker)
}

func TestATeardownTouchesNothingButItsOwnTree(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	neighbour := box.Open(rig.Launch{Args: []string{box.StubbornMCP("neighbour")}})
	server, helper := box.MCP("neighbour")
	host, session, tree := steps.OpenWithTask(box, rig.Launch{Killable: true})
	// It has all the marks that claude gives a child, and is none.
	box.Spawn(rig.Program{
		Argv: []string{"/bin/sh", "-c", "exec " + box.Linger(rig.Linger{Name: "lookalike"})},
		Env:  rig.Env{"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": session, "CLAUDE_PROJECT_DIR": box.Project},
	})
	lookalike := box.Child("lookalike")

	host.Process.Signal(syscall.SIGTERM)
	host.WantExit(143)
	box.AwaitDead(tree...)
	steps.WantSaid(t, neighbour, "unharmed")
	// The host process shares its group with the front.
	box.AwaitOnly(host.Parent, lookalike, neighbour.Process, neighbour.Guardian(), neighbour.Claude(), server, helper)
}
