//go:build linux

package main

import (
	"reflect"
	"testing"

	"claude-leash/integration/rig"
)

// fixedSeeds is how many scenarios, from seed 1 on, every change must pass.
const fixedSeeds = 150

func TestMain(m *testing.M) {
	performIfAsked()
	rig.Main(m)
}

func TestSeedFixesThePlan(t *testing.T) {
	for seed := range uint64(fixedSeeds) {
		if !reflect.DeepEqual(drawPlan(seed), drawPlan(seed)) || reflect.DeepEqual(drawPlan(seed), drawPlan(seed+1)) {
			t.Errorf("seed %d does not stand for one plan of its own", seed)
		}
	}
}
