//go:build linux

package main

import (
	"reflect"
	"slices"
	"testing"

	"claude-leash/integration/rig"
)

const quickShare = 150

func TestMain(m *testing.M) {
	performIfAsked()
	rig.Main(m)
}

func TestQuickShareKeepsThePromises(t *testing.T) {
	var happened []string
	for result := range newBatch(t, 1, quickShare).outcomes(t.Context()) {
		if happened = append(happened, result.Happened...); len(result.Violations) > 0 {
			t.Error(result)
		}
	}
	// Scenarios in which nothing comes about would pass too.
	for _, what := range []string{"a wake", "a rival", "a process spared", "work kept alive", "fault: signal", "fault at teardown"} {
		if !slices.Contains(happened, what) {
			t.Errorf("no scenario had %s", what)
		}
	}
}

func TestSeedFixesThePlan(t *testing.T) {
	for seed := range uint64(quickShare) {
		if !reflect.DeepEqual(drawPlan(seed), drawPlan(seed)) || reflect.DeepEqual(drawPlan(seed), drawPlan(seed+1)) {
			t.Errorf("seed %d does not stand for one plan of its own", seed)
		}
	}
}
