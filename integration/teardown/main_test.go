// Package teardown tests what ends a run, and what then goes or stays.
package teardown

import (
	"os"
	"runtime"
	"strings"
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }

// tracksHiders reports whether the leash can follow a process that sheds both its parent and its environment.
func tracksHiders() bool {
	return runtime.GOOS == "linux" && !strings.Contains(os.Getenv("LEASH_TEST_WITHOUT"), "subreaper")
}

// killHiders is for a process that the stand-in starts during a tool call, and that wipes its environment.
// That counts as the Bash tool's, and would by default be kept.
func killHiders(box *rig.Sandbox) { box.Set("leftovers", "kill") }
