package teardown

import (
	"errors"
	"os"
	"strings"
	"syscall"
	"testing"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

type forcedEnding struct {
	name   string
	cause  func(*rig.Host)
	reason string
	exit   *rig.Exit // nil where none is promised
}

var forcedEndings = []forcedEnding{
	{"SIGTERM", steps.SignalFront(syscall.SIGTERM), "signal", &rig.Exit{Code: 143}},
	{"SIGHUP", steps.SignalFront(syscall.SIGHUP), "signal", nil},
	{"SIGKILL to the front", steps.SignalFront(syscall.SIGKILL), "leash-killed", nil},
	{"SIGKILL to the guardian", func(host *rig.Host) { host.Guardian().Signal(syscall.SIGKILL) }, "leash-killed", nil},
	{"SIGKILL to claude", func(host *rig.Host) { host.Claude().Signal(syscall.SIGKILL) }, "exited", &rig.Exit{Signal: syscall.SIGKILL}},
	{"clean exit", func(host *rig.Host) { host.Claude().Signal(syscall.SIGINT) }, "exited", &rig.Exit{}},
}

// growEscapers gives a stand-in one child for each way of slipping away.
func growEscapers(box *rig.Sandbox, host *rig.Host) {
	escapers := []rig.Linger{
		{Name: "in the group"},
		{Name: "deaf", IgnoreTerm: true},
		{Name: "daemon", Detach: true, Runs: box.Linger(rig.Linger{Name: "grandchild", Detach: true, IgnoreTerm: true})},
		{Name: "stopped", Detach: true},
	}
	if tracksHiders() {
		escapers = append(escapers, rig.Linger{Name: "hidden", Detach: true, ClearEnv: true, IgnoreTerm: true})
	}
	for _, escaper := range escapers {
		host.Ask(rig.SpawnFrom(spec.FromMCP, box.Linger(escaper)))
		box.Child(escaper.Name)
	}
	box.Child("grandchild")
	box.Child("stopped").Signal(syscall.SIGSTOP)
}

func TestEveryEndingLeavesNothing(t *testing.T) {
	t.Parallel()
	for _, ending := range forcedEndings {
		for _, claude := range steps.NewClaudes {
			steps.InParallel(t, ending.name+"/"+string(claude), claude, func(t *testing.T, box *rig.Sandbox) {
				if claude == rig.StandIn {
					killHiders(box)
				}
				host, _, _ := steps.OpenWithTask(box, rig.Launch{})
				host.Ask(rig.Nohup(box.Linger(rig.Linger{Name: "server"})))
				leftovers := []rig.Process{box.Child("server")}
				if claude == rig.StandIn {
					leftovers = nil
					growEscapers(box, host)
				}
				ending.cause(host)
				if exit := host.Wait(); ending.exit != nil && exit != *ending.exit {
					t.Errorf("ended with %v, want %v", exit, *ending.exit)
				}
				box.AwaitOnly(leftovers...)
				box.AwaitEnd(ending.reason)
				steps.WantEmptyRegistry(t, box)
			})
		}
	}
}

func TestTheTreeIsGoneWhenTheHostSeesTheExit(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	killHiders(box)
	host := box.Open(steps.WithMCP(box, rig.Launch{}))
	growEscapers(box, host)
	host.Prompt(rig.ExitWith(42))
	host.WantExit(42)
	box.WantOnly()
	steps.WantNoNotice(t, host.Stderr())
}

func TestARealClaudesExitOnEOFLeavesNothing(t *testing.T) {
	t.Parallel()
	for name, bare := range map[string]bool{"with the leash": false, "without it the helper stays": true} {
		steps.InParallel(t, name, rig.Real, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(steps.WithMCP(box, rig.Launch{SDK: true, Bare: bare}), "hello")
			host.Result()
			_, helper := box.MCP("mcp")
			host.CloseInput()
			host.WantExit(0)
			if bare {
				box.WantAlive(helper)
				return
			}
			box.WantOnly()
			box.AwaitEnd("exited")
		})
	}
}

func TestClaudeGetsItsGraceEvenWhenStoppedOrSignalledTwice(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("grace", "1m")
	box.AddHook(rig.Hook{Event: "SessionEnd", Command: box.Linger(rig.Linger{Name: "hook"})})
	host := box.Open(steps.WithMCP(box, rig.Launch{}))
	session := host.Ask("hello").SessionID()
	_, helper := box.MCP("mcp")
	claude := host.Claude()
	claude.Signal(syscall.SIGSTOP)
	rig.Eventually(t, "claude to stop", claude.Stopped)

	host.Process.Signal(syscall.SIGTERM)
	hook := box.Child("hook")
	host.Process.Signal(syscall.SIGTERM)
	steps.Outlast(t, "2s")
	box.WantAlive(claude, hook, helper)

	box.Release("hook")
	host.WantExit(143)
	if records := box.Transcript(session); !records[len(records)-1].Is("cost-state") {
		t.Error("claude did not get to write its last record")
	}
	box.WantOnly()
}

func TestAClaudeThatIgnoresSIGTERMIsKilledAfterItsGrace(t *testing.T) {
	t.Parallel()
	const grace = time.Second
	box := rig.New(t, rig.StandIn)
	box.Set("grace", grace.String())
	host := box.Open(steps.WithMCP(box, rig.Launch{Env: rig.WithQuirks(rig.Quirks{IgnoreTerm: true})}))
	signalled := time.Now()
	host.Process.Signal(syscall.SIGTERM)
	if exit := host.Wait(); exit.Signal != syscall.SIGKILL || time.Since(signalled) < grace {
		t.Errorf("%v after %v, want claude's own death by SIGKILL after the grace", exit, time.Since(signalled))
	}
	box.WantOnly()
	steps.WantEmptyRegistry(t, box)
}

func TestDescendantsGetSIGTERMBeforeSIGKILL(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	farewell := box.Path("farewell")
	script := "trap " + rig.Quote("echo bye >"+rig.Quote(farewell)+"; exit") + " TERM; " + box.Linger(rig.Linger{Name: "child", IgnoreTerm: true}) + " & wait"
	host := box.Open(rig.Launch{}, rig.SpawnFrom(spec.FromBash, script))
	child, _ := box.Child("child").Inspect()
	box.Track(child.Parent).Signal(syscall.SIGSTOP) // so it needs SIGCONT too
	steps.Terminate(host)
	if _, err := os.Stat(farewell); err != nil {
		t.Errorf("the shell never ran its trap: %v", err)
	}
	box.WantOnly()
}

func TestAProcessThatKeepsForkingIsCaught(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	// Each generation starts the next and exits. The chain ends by itself when the script is deleted.
	hopper, trail := box.Path("hopper"), box.Path("trail")
	box.WriteFile(hopper, "trap '' TERM\necho $$ >>"+rig.Quote(trail)+"\nsleep 0.01\nsh "+rig.Quote(hopper)+" &\n", 0o600)
	host := box.Open(rig.Launch{}, rig.SpawnFrom(spec.FromMCP, "sh "+rig.Quote(hopper)))
	rig.Eventually(t, "a few generations", func() bool { return strings.Count(steps.AwaitFile(t, trail), "\n") > 5 })
	steps.Terminate(host)
	before := steps.AwaitFile(t, trail)
	steps.Outlast(t, "500ms")
	if steps.AwaitFile(t, trail) != before {
		t.Error("the chain outlived the run")
	}
	box.WantOnly()
}

func TestAdoptedProcessesAreReapedAsTheyDie(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{}, steps.DetachFromMCP(box, "", rig.Linger{Name: "orphan"}))
	host.Result()
	orphan := box.Child("orphan")
	box.Release("orphan")
	// Signal 0 still finds a zombie.
	rig.Eventually(t, "the zombie to go", func() bool { return errors.Is(syscall.Kill(orphan.PID, 0), syscall.ESRCH) })
	steps.WantSaid(t, host, "still here")
}
