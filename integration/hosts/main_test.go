// Package hosts tests that hosts cannot tell the leash from claude.
package hosts

import (
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
