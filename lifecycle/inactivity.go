package lifecycle

import "time"

const (
	editorInputGrace = 2 * time.Second
	streamInputGrace = time.Minute
)

// activity is what is known of the session's work, and the clocks that run without it.
type activity struct {
	wire     Wire
	observed Observation
	// detached is true while a process lives that the Bash tool detached, and that the end of the run would kill.
	detached bool

	// quietSince is the last moment of work, and spokeAt that of the host's last prompt or answer.
	quietSince, spokeAt Instant
	// askedAt is when claude began to wait for an answer.
	askedAt Instant
	// expectedAt is the last moment at which the host still had input to give or an answer to get.
	expectedAt Instant
}

func (e Wire) applyTo(m *Machine) {
	spoke := e.Spoken != m.wire.Spoken
	if spoke {
		m.spokeAt = m.now
		m.promptLost = m.promptLost || m.over()
	}
	if e.Work.has(WorkQuestion) && !m.wire.Work.has(WorkQuestion) {
		m.askedAt = m.now
	}
	active := spoke || e.Stirs != m.wire.Stirs
	if active {
		m.noteActivity()
	}
	const producing = unanswered | WorkBusy | WorkTask
	if (active || m.wire.Work.has(producing)) && !e.Work.has(producing) || e.Started != m.wire.Started {
		m.probeSoon()
	}
	m.wire = e
}

// noteActivity resets the idle clock.
func (m *Machine) noteActivity() {
	m.quietSince, m.backoff, m.treeUnseen = m.now, 0, true
}

// work is everything that keeps the session from being idle. When in doubt, it is at work.
func (m *Machine) work() Work {
	switch m.phase {
	case Claiming, Reclaiming, Restoring:
		return WorkStarting | WorkQueued.When(m.promptHeld)
	case Parking, Parked:
		return WorkQueued.When(m.promptHeld) | WorkRequest.When(m.held > 0)
	}
	work := m.wire.Work | m.observed.Work | m.detachedWork() | WorkSuspended.When(m.suspended) | WorkStarting.When(m.contested)
	if m.mode.HasWire() {
		return work | WorkStarting.When(!m.wire.Started && !m.observed.Registered)
	}
	return work | WorkUnseen.When(!m.observed.HasStatus)
}

func (m *Machine) runClocks() {
	work := m.work()
	if work&^delaying != 0 {
		m.quietSince = m.now
	}
	if !m.wire.InputClosed || work.has(m.outlastsInput()) {
		m.expectedAt = m.now
	}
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
	case work.has(WorkQuestion) && work&^(WorkQuestion|WorkTurn|WorkBusy) == 0:
		// A question at the end of a very long turn gets its time too.
		deadline = after(max(m.spokeAt, m.askedAt), m.policy.MaxSilence)
	}
	return min(max(deadline, m.awakeUntil), m.requestDeadline(), m.terminalDeadline())
}

func (m *Machine) inactivityDue() Instant {
	switch m.phase {
	case Running:
		return m.confirmed(m.quietDeadline())
	case Parked:
		return m.quietDeadline()
	}
	return Never
}

func (m *Machine) onInactivity() {
	if m.phase == Running && m.parkable() && m.terminalDeadline() > m.now {
		m.enter(Checkpointing)
		m.do(Checkpoint{})
		return
	}
	m.end(Idle)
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

func (m *Machine) inputClosedDue() Instant {
	if m.phase != Running {
		return Never
	}
	return m.confirmed(m.inputClosedDeadline())
}

func (m *Machine) runtimeDue() Instant {
	if m.over() {
		return Never
	}
	return after(0, m.policy.MaxRuntime)
}
