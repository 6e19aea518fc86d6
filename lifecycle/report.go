package lifecycle

import "time"

// State is a session's state, as users see it.
type State string

const (
	StateWorking   State = "working"
	StateWaiting   State = "waiting"
	StateIdle      State = "idle"
	StateBlank     State = "blank"
	StateParked    State = "parked"
	StateEnding    State = "ending"
	StateAbandoned State = "abandoned"
)

// Quiet reports whether a session in this state loses no work by ending.
func (s State) Quiet() bool { return s == StateIdle || s == StateBlank || s == StateParked }

// State is that of a live session with this work.
func (w Work) State() State {
	switch {
	case w.has(WorkQuestion):
		return StateWaiting
	case w != 0:
		return StateWorking
	}
	return StateIdle
}

// Report describes a run to other processes.
type Report struct {
	State State
	Why   string
	// Contested is true while the run waits for another holder of its session.
	Contested bool
	Idle      time.Duration
	// FreedIn is how long until inactivity parks or ends the run, or Never.
	FreedIn time.Duration
}

// Report describes the run as of the last Step.
func (m *Machine) Report() Report {
	work := m.work()
	report := Report{State: work.State(), Why: work.String(), Contested: m.contested, Idle: m.now - m.quietSince, FreedIn: Never}
	switch {
	case m.over():
		report.State, report.Why = StateEnding, string(m.reason)
		return report
	case work != 0:
	case m.phase == Parked:
		report.State = StateParked
	case m.awakeUntil > m.now+shortestInterval:
		report.Why = "cannot be parked"
		return report
	case m.mode.HasWire() && m.wire.Blank:
		report.State = StateBlank
	}
	if due := m.nextTimeout(); due != Never {
		report.FreedIn = max(due-m.now, 0)
	}
	return report
}
