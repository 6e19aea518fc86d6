package teardown

import (
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

func TestAStoppedGuardianDoesNotKeepARunFromEnding(t *testing.T) {
	t.Parallel()
	endings := map[string]func(*rig.Host){
		"SIGTERM":        func(host *rig.Host) { host.Process.Signal(syscall.SIGTERM); host.WantExit(143) },
		"SIGHUP":         func(host *rig.Host) { host.Process.Signal(syscall.SIGHUP); host.WantExit(129) },
		"closed streams": func(host *rig.Host) { host.CloseStreams() },
		"killed front":   func(host *rig.Host) { host.Process.Signal(syscall.SIGKILL) },
	}
	for name, end := range endings {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			host, _, _ := steps.OpenWithTask(box, rig.Launch{})
			steps.StopProcess(t, host.Guardian())
			end(host)
			box.AwaitOnly()
		})
	}
}

func TestAGuardianThatIsStoppedInMidTeardownFinishesIt(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("grace", "1s")
	host := box.Open(rig.Launch{Env: rig.WithQuirks(rig.Quirks{IgnoreTerm: true})})
	guardian := host.Guardian()
	host.Process.Signal(syscall.SIGTERM)
	rig.Eventually(t, "the teardown to begin", func() bool { return len(box.Journal(spec.Signalled)) > 0 })
	guardian.Signal(syscall.SIGSTOP)
	box.AwaitOnly()
}
