package lifecycle

import "time"

// New returns the machine of a run that has not started claude yet, and its first actions.
func New(policy Policy, mode Mode) (*Machine, []Action) {
	return &Machine{policy: policy, mode: mode, phase: Claiming}, []Action{Claim{}}
}

// Step takes one event, and returns what to do about it and about the time that has passed.
func (m *Machine) Step(now Instant, event Event) []Action {
	m.now, m.actions = now, nil
	m.runClocks()
	event.applyTo(m)
	m.runClocks()
	for _, timer := range timers {
		if timer.due(m) <= now {
			timer.fire(m)
		}
	}
	m.noteState()
	return m.actions
}

// Deadline is when the machine next needs a Tick.
func (m *Machine) Deadline() Instant {
	earliest := Never
	for _, timer := range timers {
		earliest = min(earliest, timer.due(m))
	}
	return earliest
}

// timers is all that time alone can bring about.
var timers = [...]struct {
	due  func(*Machine) Instant
	fire func(*Machine)
}{
	{func(m *Machine) Instant { return onlyIf(!m.over(), after(0, m.policy.MaxRuntime)) }, func(m *Machine) { m.end(Deadline) }},
	{func(m *Machine) Instant { return onlyIf(!m.over() && m.cutOffAt != 0, m.cutOffAt) }, func(m *Machine) { m.end(PeerLost) }},
	{func(m *Machine) Instant { return onlyIf(m.phase == Running, m.confirmed(m.inputClosedDeadline())) }, func(m *Machine) { m.end(InputClosed) }},
	{(*Machine).inactivityDue, (*Machine).onInactivity},
	{phaseTimeout(Checkpointing, checkpointTimeout), (*Machine).onCheckpointTimeout},
	{func(m *Machine) Instant { return onlyIf(m.mode.HasWire(), phaseTimeout(Restoring, restoreTimeout)(m)) }, func(m *Machine) { m.end(WakeFailed) }},
	{(*Machine).answerDue, (*Machine).answerRequest},
	{(*Machine).memoryCheckDue, (*Machine).checkMemory},
	{(*Machine).reliefDue, (*Machine).relieve},
	{(*Machine).probeDue, (*Machine).probe},
	{(*Machine).folderCheckDue, (*Machine).checkFolder},
}

func phaseTimeout(phase Phase, timeout time.Duration) func(*Machine) Instant {
	return func(m *Machine) Instant { return onlyIf(m.phase == phase, m.phaseSince+timeout) }
}

func (Tick) applyTo(*Machine) {}

func (e Granted) applyTo(m *Machine) {
	switch {
	case m.phase == Claiming:
		m.started = true
		m.enter(Running)
		m.beginWatching(e.LateID)
		m.do(Start{})
	case m.phase == Reclaiming:
		m.enter(Restoring)
		m.beginWatching(e.LateID)
		m.do(Wake{})
	case m.contested:
		m.contested = false
		m.do(Thaw{})
	}
}

func (Contested) applyTo(m *Machine) {
	if m.phase == Checkpointing {
		m.deliver()
	}
	if m.phase == Running && !m.contested {
		m.contested = true
		m.do(Freeze{})
	}
}

func (e Suspended) applyTo(m *Machine) { m.suspended = e.Stopped }
