// Package terminal tests job control, the pty and parking in a terminal.
package terminal

import (
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
