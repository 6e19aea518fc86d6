// Package holders tests the lock, the hand-over and the state folder.
package holders

import (
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
