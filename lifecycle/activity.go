package lifecycle

// Activity tells those who watch the process tree when there may be something to see.
type Activity struct {
	// Busy is true while claude may start a command, or drop an MCP server, without notice.
	Busy bool
	// Unannounced is true where a turn can begin some seconds before Busy shows it.
	Unannounced bool
	// Ending is true during a teardown, which has the tree to itself.
	Ending bool
	// stamp changes whenever the session does something.
	stamp uint64
}

// Activity describes the run as of the last Step.
func (m *Machine) Activity() Activity {
	work := m.work()
	busy := work.has(WorkTask|WorkProcess|WorkUnseen|WorkTyping) || work.has(WorkTurn|WorkBusy) && !work.has(WorkQuestion)
	return Activity{
		Busy:        m.hasClaude() && busy,
		Unannounced: m.hasClaude() && m.mode == Command,
		Ending:      m.phase == Parking || m.over(),
		stamp:       m.wire.Stirs + m.wire.Spoken + uint64(m.observed.Stamp),
	}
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

// detachedWork makes such a process work wherever the only way to free the session would be to end the run.
func (m *Machine) detachedWork() Work {
	return WorkDetached.When(m.detached && (!m.parkable() || m.wire.InputClosed || m.wire.Work.has(WorkQuestion)))
}

// Spawning reports whether claude is likely to start processes now: as it starts, and in a turn that waits for nobody.
func (m *Machine) Spawning() bool {
	work := m.work()
	starting := work.has(WorkStarting|WorkUnseen) && m.now-m.startedAt < longestInterval
	return m.hasClaude() && (starting || work.has(WorkTurn) && !work.has(WorkQuestion|WorkSuspended))
}
