//go:build linux && soak

package main

import (
	"slices"
	"testing"

	"claude-leash/integration/rig"
)

// Each kind of scenario here was added for a fault of the released leash. The same seeds must pass on this one.
func TestTheSoakCatchesTheFaultsOfTheReleasedLeash(t *testing.T) {
	const scenarios = 64
	onlyFault := func(p plan, fits func(fault) bool) bool { return len(p.Faults) == 1 && fits(p.Faults[0]) }
	for name, kind := range map[string]struct {
		breaks check
		fits   func(plan) bool
	}{
		"a wiped environment": {wrongKill, func(p plan) bool {
			return len(p.Faults) == 0 && p.IdleTimeout > 0 && slices.ContainsFunc(p.Primary.Tree, func(n *node) bool { return n.isWork() && n.ClearEnv })
		}},
		"a process limit": {crash, func(p plan) bool {
			return onlyFault(p, func(f fault) bool { return f.Kind == noProcesses })
		}},
		"a stopped guardian": {hang, func(p plan) bool {
			return onlyFault(p, func(f fault) bool { return f.Kind == stopParty && f.Party == theGuardian && f.Span == 0 })
		}},
	} {
		t.Run(name, func(t *testing.T) {
			b := newBatch(t, 0, 0)
			for seed := uint64(1); len(b.seeds) < scenarios; seed++ {
				if p := drawPlan(seed); len(p.Newcomers) == 0 && p.Bare == "" && p.Shortage == "" && kind.fits(p) {
					b.seeds = append(b.seeds, seed)
				}
			}
			for result := range b.outcomes(t.Context()) {
				if len(result.Violations) > 0 {
					t.Error(result)
				}
			}
			b.Leash = rig.ReleasedLeash(t)
			wantCaught(t, b, kind.breaks)
		})
	}
}
