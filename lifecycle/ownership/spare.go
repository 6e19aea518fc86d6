package ownership

import (
	"slices"
	"strings"
	"time"

	"claude-leash/lifecycle"
)

// The waits of a teardown, after claude's own grace.
const (
	// DescendantGrace lies between SIGTERM and SIGKILL.
	DescendantGrace = time.Second
	// KillTimeout is how long a process may outlast SIGKILL before it counts as unkillable.
	KillTimeout = 2 * time.Second
)

// WhySpared is the spare list.
func WhySpared(p lifecycle.Policy, process Process, keepLeftovers bool) SpareReason {
	line := strings.Join(process.Args, " ")
	switch builtIn := builtInSpareReason(process.Args); {
	case process.Parent != NotSpared:
		return process.Parent
	case process.Keep:
		return SpareKeep
	case slices.ContainsFunc(p.Spare, func(pattern string) bool { return matchGlob(pattern, line) }):
		return SparePattern
	case process.Background:
		return SpareBackground
	case builtIn != NotSpared:
		return builtIn
	case process.Multiplexed:
		return SpareDaemon
	case process.Attached:
		return NotSpared
	case process.Origin == OriginHook:
		return SpareHook
	case process.Origin == OriginBash && keepLeftovers:
		return SpareLeftover
	}
	return NotSpared
}
