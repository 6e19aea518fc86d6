// Package lifecycle decides. Every rule by which the leash ends or spares a process is here,
// as pure code: events and the time go in, actions come out.
package lifecycle

import (
	"math"
	"time"
)

// Instant is the awake time since the run began. A laptop's sleep does not count.
type Instant = time.Duration

// Never is a deadline that does not come.
const Never Instant = math.MaxInt64

// Phase is where a run stands.
//
//	Claiming → Running ⇄ Checkpointing → Parking → Parked → Reclaiming → Restoring → Running
//	any of these → Ending → Flushing → Done
type Phase string

const (
	Claiming      Phase = "claiming"
	Running       Phase = "running"
	Checkpointing Phase = "surveying"
	Parking       Phase = "parking"
	Parked        Phase = "parked"
	Reclaiming    Phase = "reclaiming"
	Restoring     Phase = "restoring"
	Ending        Phase = "ending"
	Flushing      Phase = "flushing"
	Done          Phase = "done"
)

// Machine is the state of one run.
type Machine struct {
	policy Policy
	mode   Mode

	now        Instant
	phase      Phase
	phaseSince Instant
	actions    []Action

	// started is false while the first claim is under way, when nothing reads what the host writes.
	started, contested, suspended bool
	// shown is the state that users see, and shownSince when it began.
	shown      State
	shownSince Instant

	activity
	watch
	parking
	early
	ending
}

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

// Phase is where the run stands.
func (m *Machine) Phase() Phase { return m.phase }

// timers is all that time alone can bring about.
var timers = [...]struct {
	due  func(*Machine) Instant
	fire func(*Machine)
}{
	{(*Machine).runtimeDue, func(m *Machine) { m.end(Deadline) }},
	{(*Machine).cutOffDue, func(m *Machine) { m.end(PeerLost) }},
	{(*Machine).inputClosedDue, func(m *Machine) { m.end(InputClosed) }},
	{(*Machine).inactivityDue, (*Machine).onInactivity},
	{(*Machine).checkpointDue, (*Machine).onCheckpointTimeout},
	{(*Machine).restoreDue, func(m *Machine) { m.end(WakeFailed) }},
	{(*Machine).answerDue, (*Machine).answerRequest},
	{(*Machine).memoryCheckDue, (*Machine).checkMemory},
	{(*Machine).reliefDue, (*Machine).relieve},
	{(*Machine).probeDue, (*Machine).probe},
	{(*Machine).folderCheckDue, (*Machine).checkFolder},
}

func (m *Machine) enter(phase Phase) {
	m.phase, m.phaseSince = phase, m.now
	m.request.notePhase(phase)
}

func (m *Machine) do(action Action) { m.actions = append(m.actions, action) }

// hasClaude is true while a claude serves the session, and no teardown has begun.
func (m *Machine) hasClaude() bool {
	return m.phase == Running || m.phase == Checkpointing || m.phase == Restoring
}

func (m *Machine) over() bool { return m.phase == Ending || m.phase == Flushing || m.phase == Done }

// after is when a timeout that began at start runs out.
func after(start Instant, timeout time.Duration) Instant {
	if timeout <= 0 || start > Never-timeout {
		return Never
	}
	return start + timeout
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
