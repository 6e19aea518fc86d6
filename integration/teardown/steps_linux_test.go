package teardown

import (
	"syscall"
	"testing"

	"golang.org/x/sys/unix"

	"claude-leash/integration/rig"
)

func TestTheFrontFinishesAnIncompleteTeardownAndSparesWhatWasLogged(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("grace", "100ms")
	host, orphan := openWithASparedOrphan(t, box)
	// Without descriptors the guardian cannot read the tree.
	rig.Check(t, unix.Prlimit(host.Guardian().PID, unix.RLIMIT_NOFILE, &unix.Rlimit{Cur: 3, Max: 3}, nil))
	host.Process.Signal(syscall.SIGTERM)
	host.Wait()
	box.WantOnly(orphan)
}
