package lifecycle

import (
	"cmp"
	"time"
)

// requestTimeout is how long a park request waits for work that passes by itself, such as a poll.
const requestTimeout = 2 * time.Second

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
