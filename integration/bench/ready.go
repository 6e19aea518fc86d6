//go:build linux

package main

import (
	"fmt"
	"time"

	"claude-leash/integration/rig"
)

// measureReady times a new chat from the host's fork to the reply to initialize. The real claude varies
// by more than a wrapper costs, so the stand-in, which starts in milliseconds, shows that cost itself.
func measureReady(t rig.T) []fmt.Stringer {
	return []fmt.Stringer{
		figure{title: "Time to ready, real claude", unit: "ms", series: timesToReady(t, rig.Real, rounds(101)), relative: true, target: target{atMost: 1.03}},
		figure{title: "Time to ready, stand-in", unit: "ms", series: timesToReady(t, rig.StandIn, rounds(101)), relative: true},
	}
}

func timesToReady(t rig.T, claude rig.Claude, rounds int) []series {
	l := newLab(t, claude)
	return inTurns(rounds, namesOf(supervisors), func(i int) float64 {
		program := l.editorRun(supervisors[i], rig.Launch{})
		start := time.Now()
		defer l.connect(program).close()
		return millisecondsSince(start)
	})
}
