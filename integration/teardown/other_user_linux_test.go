package teardown

import (
	"os"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// openAsNobody starts a session of another user in the sandbox's config folder. The test then stands where
// "sudo -E" does: it sees that folder, and the kernel lets it kill anything.
func openAsNobody(t *testing.T, box *rig.Sandbox, launch rig.Launch) *rig.Host {
	t.Helper()
	if os.Getuid() != 0 {
		t.Skip("only root can start, or harm, another user's process")
	}
	program := box.Program(launch)
	program.Argv = append([]string{
		rig.Tool(t, "setpriv"), "--reuid=65534", "--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override",
	}, program.Argv...)
	host := &rig.Host{Run: box.Spawn(program)}
	steps.WantSaid(t, host, "hello")
	return host
}

func TestAnotherUsersSessionIsNeitherStoppedNorReplaced(t *testing.T) {
	t.Parallel()
	for name, launch := range map[string]rig.Launch{"leashed": {}, "bare": {Bare: true}} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			theirs := openAsNobody(t, box, launch)
			session := theirs.SessionID()

			stop := box.Verb("stop", session)
			steps.WantStatus(t, stop, 1)
			steps.WantNotice(t, stop.Stderr, "another user")
			steps.WantWords(t, box.Verb("ps").Stdout, "another user")

			newcomer := box.Start(rig.Launch{Args: steps.ResumeArgs(session), Env: rig.Setting("on_conflict", "replace")})
			newcomer.WantExit(75)
			steps.WantWords(t, newcomer.Stderr(), "free it as that user")
			steps.WantSaid(t, theirs, "still here")
		})
	}
}

func TestSweepLeavesAnotherUsersLeaksAlone(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	dead := openAsNobody(t, box, rig.Launch{Bare: true})
	dead.Ask(rig.SpawnFrom(spec.FromMCP, box.Linger(rig.Linger{Name: "orphan", Detach: true})))
	orphan := box.Child("orphan")
	dead.Process.Signal(syscall.SIGKILL)
	dead.Wait()
	hostless := openAsNobody(t, box, rig.Launch{Bare: true})
	hostless.CloseOutput()

	steps.WantWords(t, box.Verb("sweep", "--yes").Stdout, "Nothing to kill")
	box.WantAlive(orphan, hostless.Process)
}
