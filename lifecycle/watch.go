package lifecycle

func (m *Machine) beginWatching(lateID bool) {
	m.observed, m.startedAt, m.startupInterval = Observation{}, m.now, startupProbeInterval
	if lateID {
		m.startupInterval = lateIDProbeInterval
	}
	m.nextProbe, m.nextFolderCheck = m.now+m.startupInterval, m.nextRound()
}

func (m *Machine) probeDue() Instant {
	switch {
	case m.probing:
	case m.phase == Running:
		return min(m.nextProbe, m.nextTimeout(), m.detachedProbeDue())
	case m.phase == Parked:
		return m.detachedProbeDue()
	}
	return Never
}

func (m *Machine) probe() {
	inTurn := (m.wire.Work | m.observed.Work).has(WorkTurn)
	deep := m.treeUnseen && !inTurn || m.observed.Work.has(WorkProcess) || min(m.nextTimeout(), m.detachedProbeDue()) <= m.now
	m.probing, m.nextDetachedProbe = true, m.nextRound()
	m.do(Probe{Deep: deep})
}

func (e Observation) applyTo(m *Machine) {
	m.probing = false
	if e.Deep && (m.hasClaude() || m.phase == Parked) {
		m.noteDetached(e.Work.has(WorkDetached) || m.detached && e.Work.has(WorkUnseen))
	}
	if e.Work &^= WorkDetached; !m.hasClaude() {
		return
	}
	// The first status of a woken claude is no activity.
	if !m.mode.HasWire() && e.Stamp != m.observed.Stamp && (m.observed.HasStatus || m.backoff == 0) {
		m.noteActivity()
	}
	if e.Deep {
		m.treeReadAt, m.treeSeenAt, m.treeUnseen = m.now-e.Age, m.now, false
	} else {
		e.Work |= m.observed.Work & WorkProcess
	}
	m.observed, m.nextProbe = e, m.nextRound()
	switch {
	case m.wire.Started && e.Registered && e.Work == 0 && !m.treeUnseen:
		// The wire will tell of any change, and no verdict comes without a probe of its own.
		m.nextProbe = Never
	case !e.HasStatus && !m.wire.Started:
		// Until its entry appears, claude may be writing to a session that this run has not locked.
		m.nextProbe = min(m.nextProbe, m.now+max(m.startupInterval, (m.now-m.startedAt)/10))
	}
}

func (m *Machine) folderCheckDue() Instant {
	return onlyIf(m.mode != Terminal && !m.checkingFolder && (m.phase == Running || m.phase == Parked), m.nextFolderCheck)
}

func (m *Machine) checkFolder() {
	m.checkingFolder = true
	m.do(CheckFolder{})
}

func (e FolderChecked) applyTo(m *Machine) {
	m.checkingFolder, m.nextFolderCheck = false, m.nextRound()
	if m.phase != Running && m.phase != Parked {
		return
	}
	work := m.work()
	gone := e.Folder == FolderDeleted && !work.has(unanswered|WorkStarting|WorkUnseen) || e.Folder == FolderMoved && work == 0 && !m.detached
	switch {
	case gone && m.folderWasGone:
		m.end(FolderGone)
	case gone:
		m.probeSoon()
		m.nextFolderCheck = m.now + folderRecheck
	case e.ProgramGone && m.phase == Parked && m.mode == Editor && !m.checkpoint.Restricted && !m.detached:
		m.end(Idle)
	}
	m.folderWasGone = gone
}
