package integration

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"claude-leash/integration/rig"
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
	wantRunning(t, box, host)
}
