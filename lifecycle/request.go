package lifecycle

import (
	"cmp"
	"time"
)

// requestTimeout is how long a park request waits for work that passes by itself, such as a poll.
const requestTimeout = 2 * time.Second

type (
	// ParkRequest asks to park now, and is answered by AnswerPark. One may be open at a time.
	ParkRequest struct {
		Cause ParkCause
		// OrStop ends the run instead, unless that would cost the session something.
		OrStop bool
	}
	// AnswerPark says what came of a ParkRequest.
	AnswerPark struct {
		Result ParkResult
		// Why is given where the result is not the one that was asked for.
		Why string
	}
)

func (AnswerPark) action() {}

// ParkResult is what came of a ParkRequest.
type ParkResult string

const (
	ParkDone    ParkResult = "parked"
	ParkAlready ParkResult = "already-parked"
	ParkStopped ParkResult = "stopped"
	ParkRefused ParkResult = "refused"
)

// parkRequest is an open ParkRequest. It takes the path of a timeout: a reading of the tree, a checkpoint, a teardown.
type parkRequest struct {
	ParkRequest
	at Instant
	// checkpointed and tornDown say how far it has come.
	checkpointed, tornDown bool
}

func (r parkRequest) open() bool { return r.Cause != "" }

func (r *parkRequest) notePhase(phase Phase) {
	r.checkpointed = r.checkpointed || phase == Checkpointing
	r.tornDown = r.tornDown || phase == Parking
}

func (e ParkRequest) applyTo(m *Machine) {
	switch quiet := m.work() == 0; {
	case m.over():
		m.do(AnswerPark{ParkRefused, "it is ending"})
	case e.OrStop && quiet && (!m.mode.HasWire() || m.wire.InputClosed) && !m.mustNotStop():
		// No host will resume it.
		m.end(Stopped)
		m.do(AnswerPark{Result: ParkStopped})
	case e.Cause.automatic() && m.phase != Parked && !m.candidate():
		m.do(AnswerPark{ParkRefused, "it has not been quiet for long enough"})
	default:
		m.request = parkRequest{ParkRequest: e, at: m.now}
		m.request.notePhase(m.phase)
	}
}

// parkable reports whether a run of this kind can park at all.
func (m *Machine) parkable() bool {
	return m.mode.HasWire() || m.mode == Terminal && m.policy.parksTerminal()
}

// mustNotStop is true of a session whose host would resume it more permissive, or whose detached process would end with it.
func (m *Machine) mustNotStop() bool {
	return m.mode.HasWire() && m.checkpoint.Restricted || m.detached
}

func (m *Machine) whyNotStopped(answer AnswerPark) string {
	why := "its host would resume it more permissive"
	if m.detached {
		why = "a process that its Bash tool detached would end with it"
	}
	switch {
	case answer.Result != ParkRefused:
		return why
	case m.work() != 0:
		return answer.Why
	}
	return why + ", and it cannot park: " + answer.Why
}

// stopsOnRequest is true where a request has found the session quiet, and is to end it.
func (m *Machine) stopsOnRequest() bool { return m.request.OrStop && !m.mustNotStop() }

// requestDeadline stands in for the idle timeout while a request is open.
func (m *Machine) requestDeadline() Instant {
	if !m.request.open() || !m.parkable() || m.wire.InputClosed || m.work() != 0 || m.phase != Running && m.phase != Checkpointing ||
		m.phase == Running && m.request.checkpointed {
		return Never
	}
	return m.request.at
}

func (m *Machine) answerDue() Instant {
	switch work := m.work(); {
	case !m.request.open(), m.phase == Checkpointing, m.phase == Parking, m.requestDeadline() != Never:
		return Never
	case m.phase == Running && !m.request.checkpointed && work != 0 && work&^(WorkRequest|WorkBusy) == 0:
		return m.request.at + requestTimeout
	}
	return m.now
}

func (m *Machine) answerRequest() {
	if m.phase == Parked && m.stopsOnRequest() {
		m.end(Stopped)
	}
	answer := AnswerPark{Result: ParkRefused}
	switch work := m.work(); {
	case m.over() && m.reason == Stopped && m.request.OrStop:
		answer.Result = ParkStopped
	case m.over():
		answer.Why = "it is ending"
	case m.request.tornDown:
		answer.Result = ParkDone
	case m.phase == Parked:
		answer.Result = ParkAlready
	case work != 0:
		answer.Why = "it is at work (" + work.String() + ")"
	default:
		answer.Why = cmp.Or(m.obstacle(), "a message came at that moment")
	}
	if answer.Result == ParkRefused {
		m.refusedAt = m.now
	}
	if m.request.OrStop && m.mustNotStop() && !m.over() {
		answer.Why = m.whyNotStopped(answer)
	}
	m.request = parkRequest{}
	m.do(answer)
}

// obstacle is why the session cannot park, as far as that is known without another checkpoint.
func (m *Machine) obstacle() string {
	switch {
	case m.mode == Command:
		return "a one-off command does not park"
	case !m.parkable():
		return "parking is off for this terminal; see park_terminals"
	case m.wire.InputClosed:
		return "its input is closed, so nothing could wake it"
	case m.blockedAt == 0 || m.blockedAt < m.quietSince:
		return ""
	}
	return m.blockedBy
}

// noteObstacle keeps what a checkpoint found, until the session next does something.
func (m *Machine) noteObstacle(why string) { m.blockedAt, m.blockedBy = m.now, why }
