package hosts

import (
	"slices"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

func TestOtherSignalsAreOnlyForwarded(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("grace", "100ms")
	host := box.Open(rig.Launch{Env: rig.WithQuirks(rig.Quirks{IgnoreTerm: true})})
	sent := []syscall.Signal{syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGQUIT, syscall.SIGINT}
	for i, sig := range sent {
		host.Process.Signal(sig)
		rig.Eventually(t, "claude to get "+sig.String(), func() bool { return len(box.Journal(spec.Signalled)) > i })
	}
	steps.Outlast(t, "1s")
	steps.WantSaid(t, host, "still here")
	var got []syscall.Signal
	for _, event := range box.Journal(spec.Signalled) {
		got = append(got, syscall.Signal(event.Signal))
	}
	if !slices.Equal(got, sent) {
		t.Errorf("claude got %v, want %v", got, sent)
	}
}

func TestSIGHUPEndsNothingUnderNohup(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("grace", "100ms")
	program := box.Program(rig.Launch{SDK: true, Env: rig.WithQuirks(rig.Quirks{IgnoreTerm: true})})
	program.Argv = append([]string{rig.Tool(t, "nohup")}, program.Argv...)
	host := &rig.Host{Run: box.Spawn(program)}
	host.Call("initialize", nil)
	host.Process.Signal(syscall.SIGHUP)
	steps.Outlast(t, "2s")
	steps.WantSaid(t, host, "still here")
}

func TestStopEndsARun(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		name    string
		launch  rig.Launch
		midTurn bool
		status  int
	}{
		{"SDK", rig.Launch{SDK: true}, false, 75},
		{"editor between turns", rig.Launch{}, false, 0},
		{"editor in mid-turn", rig.Launch{}, true, 75},
	} {
		steps.InParallel(t, c.name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(steps.WithMCP(box, c.launch))
			session := host.Ask("hello").SessionID()
			if c.midTurn {
				gate := box.API.NewGate()
				host.Prompt(gate.Prompt)
				gate.AwaitRequest()
			}
			steps.WantStatus(t, box.Verb("stop", session), 0)
			host.WantExit(c.status)
			box.AwaitOnly()
			box.AwaitEnd("stopped")
			if c.status == 0 {
				steps.WantNoNotice(t, host.Stderr())
			} else {
				steps.WantNotice(t, host.Stderr())
			}
		})
	}
}
