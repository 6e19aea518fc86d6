package lifecycle

import (
	"slices"
	"strings"
	"time"
)

// The waits of a teardown, after claude's own grace.
const (
	// DescendantGrace lies between SIGTERM and SIGKILL.
	DescendantGrace = time.Second
	// KillTimeout is how long a process may outlast SIGKILL before it counts as unkillable.
	KillTimeout = 2 * time.Second
)

// Process is what is known about one of claude's descendants.
type Process struct {
	Args   []string
	Origin Origin
	// Attached is true of a hook or task that claude was still running, and of what it runs in turn.
	Attached bool
	// Keep is true if it was started with CLAUDE_LEASH_KEEP=1.
	Keep bool
	// Background is true of claude's background service, and of all that belongs to a session there.
	Background bool
	// Multiplexed is true if its environment ties it to a terminal multiplexer other than the leash's own.
	Multiplexed bool
	// Parent is why its parent is spared.
	Parent SpareReason
}

// SpareReason is why a process is spared. Without one, it is killed.
type SpareReason string

const (
	NotSpared       SpareReason = ""
	SpareKeep       SpareReason = "asked to be kept"
	SparePattern    SpareReason = "spare pattern"
	SpareBackground SpareReason = "background service"
	SpareDaemon     SpareReason = "shared daemon"
	SpareDesktop    SpareReason = "desktop program"
	SpareHook       SpareReason = "detached by a hook"
	SpareLeftover   SpareReason = "leftover"
)

// SpareReason is the spare list.
func (p Policy) SpareReason(process Process, keepLeftovers bool) SpareReason {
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

// CleansUp reports whether a process that a teardown has newly found may be the work of a signal handler, such as rm or git.
// It then gets the rest of DescendantGrace, and no SIGTERM. signalledAt is zero before the teardown's first signal.
func (d *Descendant) CleansUp(signalledAt time.Time) bool {
	// A hook that claude starts as it exits has had claude's grace.
	return !signalledAt.IsZero() && !d.Born.To.Before(signalledAt) && d.Origin != OriginHook
}
