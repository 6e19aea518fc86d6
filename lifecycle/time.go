package lifecycle

import (
	"math"
	"time"
)

// What sends no event is looked at: quickly while claude starts, and then rarely.
const (
	// Probes take the processor from a starting claude. Only one that picks its session late is worth that.
	lateIDProbeInterval  = 25 * time.Millisecond
	startupProbeInterval = 250 * time.Millisecond
	shortestInterval     = 100 * time.Millisecond
	longestInterval      = 14 * time.Second
	folderRecheck        = time.Second
	unclearRetry         = time.Second
	// settleTime lets claude finish its bookkeeping after a turn.
	settleTime = 200 * time.Millisecond
)

// Instant is the awake time since the run began. A laptop's sleep does not count.
type Instant = time.Duration

// Never is a deadline that does not come.
const Never Instant = math.MaxInt64

// after is when a timeout that began at start runs out.
func after(start Instant, timeout time.Duration) Instant {
	if timeout <= 0 || start > Never-timeout {
		return Never
	}
	return start + timeout
}

func onlyIf(applies bool, deadline Instant) Instant {
	if applies {
		return deadline
	}
	return Never
}
