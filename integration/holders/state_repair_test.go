package holders

import (
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func deleteStateFolder(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	// One step, so that a run cannot mend the folder while it is being emptied.
	rig.Check(t, os.Rename(filepath.Join(box.Config, "leash"), box.Path("deleted")))
	rig.Check(t, os.RemoveAll(box.Path("deleted")))
}

func awaitLockFile(t *testing.T, box *rig.Sandbox, session string) {
	t.Helper()
	steps.AwaitFile(t, filepath.Join(box.Config, "leash", "locks", session+".lock"))
}

func TestADeletedStateFolderIsMendedDuringTheRun(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("idle_timeout", "400ms")
	gate, session := box.API.NewGate(), rig.NewSessionID()
	host := box.Open(rig.Launch{Args: []string{"--session-id", session}}, gate.Prompt)
	gate.AwaitRequest()
	for range 3 {
		deleteStateFolder(t, box)
		awaitLockFile(t, box, session)
		if row := box.AwaitState(host.Process, "working"); !row.Leashed {
			t.Fatalf("ps shows %+v", row)
		}
	}
	steps.WantNoNotice(t, host.Stderr())
}

func TestAReloadJustAfterTheStateFolderIsDeletedTakesOver(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	old := box.Open(rig.Launch{})
	session := old.Ask("hello").SessionID()
	deleteStateFolder(t, box)
	steps.WantSaid(t, box.Open(rig.Launch{Args: steps.ResumeArgs(session)}), "reloaded")
	old.WantExit(0)
	steps.WantNoSharedSession(t, box)
}

func TestAParkedRunThatHasLostItsLockMendsItOrGivesWay(t *testing.T) {
	t.Parallel()
	for name, resumed := range map[string]bool{"alone": false, "resumed elsewhere": true} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			parked := box.Open(rig.Launch{Env: rig.Setting("idle_timeout", "200ms")}, "hello")
			session := parked.Result().SessionID()
			box.AwaitState(parked.Process, "parked")
			guardian := box.Track(box.PS()[0].GuardianPID)
			steps.StopProcess(t, guardian)
			deleteStateFolder(t, box)
			if !resumed {
				continueAndRemind(guardian)
				awaitLockFile(t, box, session)
				box.AwaitState(parked.Process, "parked")
				return
			}
			newcomer := box.Open(rig.Launch{Args: steps.ResumeArgs(session)})
			continueAndRemind(guardian)
			parked.WantExit(0)
			steps.WantSaid(t, newcomer, "still mine")
		})
	}
}

// continueAndRemind spares the test the wait for the guardian's next round.
func continueAndRemind(guardian rig.Process) {
	guardian.Signal(syscall.SIGCONT)
	guardian.Signal(syscall.SIGWINCH)
}

func TestADeletedConfigFolderIsNotBroughtBack(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("idle_timeout", "400ms")
	gate := box.API.NewGate()
	box.Open(rig.Launch{Args: []string{"--session-id", rig.NewSessionID()}}, gate.Prompt)
	gate.AwaitRequest()
	rig.Check(t, os.Rename(box.Config, box.Path("deleted")))
	steps.Outlast(t, "500ms")
	if _, err := os.Stat(filepath.Join(box.Config, "leash")); err == nil {
		t.Error("the leash has made the folder again")
	}
}
