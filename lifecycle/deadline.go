package lifecycle

import "time"

const (
	editorInputGrace = 2 * time.Second
	streamInputGrace = time.Minute
)

// noteActivity resets the idle clock.
func (m *Machine) noteActivity() {
	m.quietSince, m.backoff, m.treeUnseen = m.now, 0, true
}

// idleTimeout is how long the session may be quiet now.
func (m *Machine) idleTimeout() time.Duration {
	switch {
	case m.mode == Terminal && !m.parkable():
		return m.policy.TerminalIdleTimeout
	case m.backoff > 0:
		return m.backoff
	case m.wire.Blank && m.policy.BlankTimeout > 0:
		return min(m.policy.BlankTimeout, m.policy.IdleTimeout)
	}
	return m.policy.IdleTimeout
}

// quietDeadline is when inactivity frees the session, if nothing happens first.
func (m *Machine) quietDeadline() Instant {
	deadline := Never
	switch work := m.work(); {
	case m.wire.InputClosed:
	case work == 0 && m.phase != Parked:
		deadline = after(m.quietSince, m.idleTimeout())
	case m.mode != Editor:
	case m.phase == Parked && !m.checkpoint.Restricted && !m.detached:
		deadline = after(m.spokeAt, m.policy.MaxSilence)
	case work.OnlyWaiting():
		// A question at the end of a very long turn gets its time too.
		deadline = after(max(m.spokeAt, m.askedAt), m.policy.MaxSilence)
	}
	return min(max(deadline, m.awakeUntil), m.requestDeadline(), m.terminalDeadline())
}

// outlastsInput is the work that a run may finish after its input has closed.
func (m *Machine) outlastsInput() Work {
	if m.mode == Editor {
		return unanswered | delaying
	}
	return ^Work(0)
}

func (m *Machine) inputClosedDeadline() Instant {
	switch {
	case !m.wire.InputClosed || m.work().has(m.outlastsInput()):
		return Never
	case m.mode == Editor:
		return after(m.expectedAt, editorInputGrace)
	}
	return after(m.expectedAt, streamInputGrace)
}

// terminalDeadline is when terminal_idle_timeout ends a run, awake or parked, if nothing happens first.
func (m *Machine) terminalDeadline() Instant {
	return onlyIf(m.mode == Terminal && m.work() == 0 && !m.detached, after(m.quietSince, m.policy.TerminalIdleTimeout))
}

// requestDeadline stands in for the idle timeout while a request is open.
func (m *Machine) requestDeadline() Instant {
	underWay := m.phase == Running && !m.request.checkpointed || m.phase == Checkpointing
	return onlyIf(m.request.open() && underWay && m.parkable() && !m.wire.InputClosed && m.work() == 0, m.request.at)
}

// nextRound falls on a grid, so that all checks share one wake-up.
func (m *Machine) nextRound() Instant {
	interval := longestInterval
	if timeout := m.idleTimeout(); timeout > 0 && (m.phase != Parked || m.detached) {
		interval = min(max(timeout/4, shortestInterval), longestInterval)
	}
	return m.now.Truncate(interval) + interval
}

func (m *Machine) probeSoon() { m.nextProbe, m.treeUnseen = min(m.nextProbe, m.now+settleTime), true }

// confirmed lets a deadline act only in the step in which a reading of the process tree, begun after it, has found no work.
func (m *Machine) confirmed(deadline Instant) Instant {
	return onlyIf(m.treeReadAt >= deadline && m.treeSeenAt >= m.now, deadline)
}

func (m *Machine) nextTimeout() Instant { return min(m.quietDeadline(), m.inputClosedDeadline()) }
