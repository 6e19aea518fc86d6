package teardown

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

func TestWhatASignalHandlerStartsGetsToFinish(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	lock := box.Path("index.lock")
	box.WriteFile(lock, "", 0o600)
	script := "trap " + rig.Quote("sleep 0.2 && rm "+rig.Quote(lock)+"; exit") + " TERM; " + box.Linger(rig.Linger{Name: "child"}) + " & wait"
	host := box.Open(rig.Launch{}, rig.SpawnFrom(spec.FromBash, script))
	box.Child("child")
	steps.Terminate(host)
	if _, err := os.Stat(lock); err == nil {
		t.Error("the handler was cut short, and left its lock file")
	}
	box.WantOnly()
}

// A named pipe without a writer blocks its reader as a dead mount does.
func TestAReadThatBlocksDoesNotHoldUpTheTeardown(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	gate := box.API.NewGate()
	host := box.Open(steps.WithMCP(box, rig.Launch{}), rig.SpawnFrom(spec.FromBash, box.Linger(rig.Linger{Name: "task", IgnoreTerm: true})), gate.Prompt)
	box.Child("task")
	gate.AwaitRequest()
	roster := filepath.Join(box.Config, "daemon", "roster.json")
	rig.Check(t, os.MkdirAll(filepath.Dir(roster), 0o700))
	rig.Check(t, syscall.Mkfifo(roster, 0o600))
	steps.Terminate(host)
	box.WantOnly()
}

// openWithASparedOrphan returns a woken session. At its park a process was spared for the sake of its parent, which has exited since.
func openWithASparedOrphan(t *testing.T, box *rig.Sandbox) (*rig.Host, rig.Process) {
	box.Set("idle_timeout", "100ms")
	first, second := box.API.NewGate(), box.API.NewGate()
	agent := rig.Linger{Name: "agent", Argv: []string{"ssh-agent"}, Runs: "exec " + box.Linger(rig.Linger{Name: "orphan"})}
	host := box.Open(rig.Launch{}, steps.DetachFromMCP(box, "", agent), first.Prompt)
	parent, orphan := box.Child("agent"), box.Child("orphan")
	first.Release()
	steps.AwaitParked(t, box)
	steps.WantLogged(t, box, "spared", orphan)
	box.Release("agent")
	box.AwaitDead(parent)
	host.Prompt(second.Prompt)
	second.AwaitRequest()
	return host, orphan
}

func TestTheFrontSparesWhatAKilledGuardianLoggedAsSpared(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host, orphan := openWithASparedOrphan(t, box)
	host.Guardian().Signal(syscall.SIGKILL)
	host.Wait()
	box.WantOnly(orphan)
}

// The first process scanned passes its origin on to the rest of its session. The job is in the middle, so it is never first.
func TestTheFrontKeepsAWipedJobBesideThoseThatTheGuardianSpared(t *testing.T) {
	t.Parallel()
	if !tracksHiders() {
		t.Skip("without a subreaper, a job that wipes its environment can escape altogether")
	}
	for name, woken := range map[string]bool{"parked": false, "woken": true} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			box.Set("idle_timeout", "100ms")
			box.Set("spare", "lingerer *matches*")
			detach := func(name string) string {
				return "(" + box.Linger(rig.Linger{Name: name, ClearEnv: true}) + " >/dev/null 2>&1 &);"
			}
			first, second := box.API.NewGate(), box.API.NewGate()
			host := box.Open(rig.Launch{}, rig.Bash(detach("matches-1")+detach("job")+detach("matches-2")), first.Prompt)
			guardian, jobs := host.Guardian(), []rig.Process{box.Child("matches-1"), box.Child("job"), box.Child("matches-2")}
			first.Release()
			steps.AwaitParked(t, box)
			if woken {
				host.Prompt(second.Prompt)
				second.AwaitRequest()
			}
			guardian.Signal(syscall.SIGKILL)
			host.Wait()
			box.WantOnly(jobs...)
		})
	}
}
