// Package integration tests the built leash from outside, one file per promise.
// Package rig explains the sandbox that each test runs in.
package integration

import (
	"testing"

	"claude-leash/integration/rig"
)

func TestMain(m *testing.M) { rig.Main(m) }
