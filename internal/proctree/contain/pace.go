package contain

import (
	"sync/atomic"
	"time"

	"claude-leash/internal/sys/proc"
)

// A reading costs more the more processes a machine has, so the pauses are multiples of that cost.
const (
	busyPauseFactor = 50
	shortestPause   = 20 * time.Millisecond
	longestPause    = 500 * time.Millisecond

	// forkPauseFactor spaces the readings that forks ask for, when they do not stop.
	forkPauseFactor = 10
)

// pace decides when a tracker reads by itself: on each fork where the system tells of one, else again and again
// while the family is busy, and never while it is idle. The nil pace never reads.
type pace struct {
	busy atomic.Bool
	wake chan struct{}
	// watchForks is nil on a system that has no event for a fork.
	watchForks func(pid int)
}

func startPace(read func()) *pace {
	p := &pace{wake: make(chan struct{}, 1)}
	p.watchForks = proc.WatchForks(p.trigger)
	go p.run(read)
	return p
}

func (p *pace) run(read func()) {
	for range p.wake {
		began := time.Now()
		read()
		if cost := time.Since(began); p.watchForks != nil {
			time.Sleep(min(cost*forkPauseFactor, longestPause))
		} else if p.busy.Load() {
			time.Sleep(min(max(cost*busyPauseFactor, shortestPause), longestPause))
			p.trigger()
		}
	}
}

func (p *pace) trigger() {
	select {
	case p.wake <- struct{}{}:
	default:
	}
}

// setBusy asks for a reading when work starts. When it stops, the one that is already due sees what it left.
func (p *pace) setBusy(busy bool) {
	if p != nil && !p.busy.Swap(busy) && busy {
		p.trigger()
	}
}

func (p *pace) watch(pid int) {
	if p != nil && p.watchForks != nil {
		p.watchForks(pid)
		// It may have forked before the watch began.
		p.trigger()
	}
}
