package lifecycle

import "time"

// probeSchedule says when to read the registry and the process tree, which send no events.
type probeSchedule struct {
	startedAt       Instant
	startupInterval time.Duration

	next    Instant
	pending bool
	// nextRound is when to see again whether a detached process still lives.
	nextRound Instant
	// retryAt spaces the readings that cannot tell yet.
	retryAt Instant
	// The last reading of the process tree began at treeReadAt and arrived at treeSeenAt. treeStale says that it may have changed since.
	treeReadAt, treeSeenAt Instant
	treeStale              bool
}

func (p *probeSchedule) start(now Instant, lateID bool) {
	p.startedAt, p.startupInterval = now, startupProbeInterval
	if lateID {
		p.startupInterval = lateIDProbeInterval
	}
	p.next = now + p.startupInterval
}

func (p *probeSchedule) soon(now Instant) { p.next, p.treeStale = min(p.next, now+settleTime), true }

func (p *probeSchedule) noteTree(seen Observation, now Instant) {
	if seen.Obstacle.Is(ServerStarting) {
		// A reading from the same instant no longer confirms anything.
		p.retryAt, p.treeSeenAt, p.treeStale = now+unclearRetry, now-1, true
		return
	}
	p.treeReadAt, p.treeSeenAt, p.treeStale = now-seen.Age, now, false
}

// plan sets the next probe after one that has found seen. wireStarted is true once the wire tells of changes.
func (p *probeSchedule) plan(seen Observation, wireStarted bool, now, round Instant) {
	switch {
	case wireStarted && seen.Registered && seen.Work == 0 && !p.treeStale:
		p.next = Never
	case !wireStarted && !seen.HasStatus:
		// Until its entry appears, claude may be writing to a session that this run has not locked.
		p.next = min(round, now+max(p.startupInterval, (now-p.startedAt)/10))
	default:
		p.next = round
	}
}

// confirmed lets a deadline act only in the step in which a reading of the process tree, begun after it, has arrived.
func (p *probeSchedule) confirmed(deadline, now Instant) Instant {
	return onlyIf(p.treeReadAt >= deadline && p.treeSeenAt >= now, deadline)
}
