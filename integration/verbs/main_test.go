// Package verbs tests the leash's own commands, its settings and its set-up.
package verbs

import (
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
