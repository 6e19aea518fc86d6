package lifecycle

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

func (m *Machine) runClocks() {
	work := m.work()
	if work&^delaying != 0 {
		m.quietSince = m.now
	}
	if !m.wire.InputClosed || work.has(m.outlastsInput()) {
		m.expectedAt = m.now
	}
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
