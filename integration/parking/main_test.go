// Package parking tests when a stream session parks, stays awake and wakes.
package parking

import (
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
