package teardown

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestNeitherLeashProcessPinsTheProjectFolder(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{})
	pins := func(p rig.Process) bool {
		links, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", p.PID))
		for _, link := range append(links, fmt.Sprintf("/proc/%d/cwd", p.PID)) {
			if target, _ := os.Readlink(link); strings.HasPrefix(target, box.Project) {
				return true
			}
		}
		return false
	}
	if !pins(host.Claude()) {
		t.Fatal("claude does not run in the project folder")
	}
	rig.Eventually(t, "the leash to let go of the folder", func() bool { return !pins(host.Process) && !pins(host.Guardian()) })
	steps.WantRunning(t, box, host)
}

func TestALoweredLimitOnDescriptorsDoesNotHideADeletedFolder(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "it waits for two checks of the folder")
	box := rig.New(t, rig.StandIn)
	host := box.Open(steps.WithMCP(box, rig.Launch{}), "hello")
	host.Result()
	var limit unix.Rlimit
	rig.Check(t, unix.Getrlimit(unix.RLIMIT_NOFILE, &limit))
	limit.Cur = 3
	rig.Check(t, unix.Prlimit(host.Guardian().PID, unix.RLIMIT_NOFILE, &limit, nil))
	steps.WantSaid(t, host, "a turn, after which the tree has to be read again")
	rig.Check(t, os.RemoveAll(box.Project))
	box.AwaitOnly()
}
