package lifecycle

import "time"

// Report describes a run to other processes.
type Report struct {
	State State
	Why   string
	// OnlyWaiting is true if an open question is all its work.
	OnlyWaiting bool
	// Contested is true while the run waits for another holder of its session.
	Contested bool
	Idle      time.Duration
	// FreedIn is how long until inactivity parks or ends the run, or Never.
	FreedIn time.Duration
	// Parks is true if it will then park, as far as is known, and Ends if it will end unless it parks.
	Parks, Ends bool
	// InState is how long State has held.
	InState time.Duration
	// Obstacle is why an awake session cannot park, where that is known.
	Obstacle string
	// Candidate is true if a shortage may park it now.
	Candidate bool
}

func (m *Machine) state() State {
	switch work := m.work(); {
	case m.over():
		return StateEnding
	case work != 0:
		return work.State()
	case m.phase == Parked:
		return StateParked
	case m.wire.Blank:
		return StateBlank
	}
	return StateIdle
}

// noteState passes over the instants in which a host's poll is open.
func (m *Machine) noteState() {
	if state := m.state(); state != m.shown && m.work() != WorkRequest {
		m.shown, m.shownSince = state, m.now
	}
}

// Report describes the run as of the last Step.
func (m *Machine) Report() Report {
	report := Report{
		State: m.state(), Why: m.work().String(), Contested: m.contested, Idle: m.now - m.quietSince, FreedIn: Never,
		Candidate: m.candidate(), OnlyWaiting: m.work().OnlyWaiting(),
	}
	if report.State == m.shown {
		report.InState = m.now - m.shownSince
	}
	if m.hasClaude() {
		report.Obstacle = m.obstacle()
	}
	switch due := m.nextTimeout(); {
	case m.over():
		report.Why = string(m.reason)
	case m.work() == 0 && m.phase != Parked && m.awakeUntil > m.now+shortestInterval:
		report.State, report.Why = StateIdle, "cannot be parked"
	case due != Never:
		report.FreedIn = max(due-m.now, 0)
		report.Parks = m.hasClaude() && m.work() == 0 && report.Obstacle == "" && m.policy.IdleAction == IdlePark && due < m.terminalDeadline()
		report.Ends = !m.parkable() || m.wire.InputClosed || m.phase == Parked || due >= m.terminalDeadline() || m.exitsWhenIdle()
	}
	return report
}

// WokenBy says what a session is being woken for, and is empty at any other time.
func (m *Machine) WokenBy() string {
	switch {
	case m.phase != Restoring:
		return ""
	case m.mode == Terminal:
		return "the terminal"
	case m.promptHeld:
		return "a prompt"
	}
	return "a request of the host's"
}
