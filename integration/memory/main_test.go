// Package memory tests trimming, shortages, runaway commands and dead servers.
package memory

import (
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
