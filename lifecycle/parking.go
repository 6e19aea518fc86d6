package lifecycle

import (
	"cmp"
	"syscall"
	"time"
)

const (
	checkpointTimeout = 20 * time.Second
	// restoreTimeout is the extension's own limit for a start.
	restoreTimeout = time.Minute

	// A session woken by anything but a prompt parks again after a backoff. The backoff doubles
	// while the wakes come in quick succession, so that no poll restarts claude over and over.
	firstBackoff   = 10 * time.Second
	longestBackoff = time.Hour
	quickWake      = 2 * time.Minute
)

func (e Held) applyTo(m *Machine) {
	if m.phase == Running {
		// It has been delivered since, with the message that ended the checkpoint.
		return
	}
	first := m.held == 0
	switch {
	case first && (e.Message == MessageKeepAlive || e.Message == MessagePoll):
		m.do(Dismiss{})
		return
	case first && e.Message == MessageEOF && (m.phase == Parking || m.phase == Parked):
		// A request to end the session has a reply on record.
		m.do(Dismiss{})
		m.endWith(InputClosed, Status{})
		return
	}
	m.held++
	if e.Message == MessagePrompt {
		m.promptHeld, m.promptLost = true, m.promptLost || m.over()
	}
	switch m.phase {
	case Checkpointing:
		m.deliver()
	case Parked:
		m.wake()
	}
}

func (m *Machine) deliver() {
	m.held, m.promptHeld = 0, false
	m.enter(Running)
	// What is delivered shows as work only with the next Wire event.
	m.awakeUntil = m.now + shortestInterval
	m.do(Deliver{})
}

func (m *Machine) onCheckpointTimeout() {
	m.noteObstacle("claude does not answer when asked for its state")
	m.stayAwake()
}

func (m *Machine) stayAwake() {
	// A request that fails does not put the timeout off.
	earlier := m.awakeUntil
	if m.deliver(); m.request.open() {
		m.awakeUntil = max(m.awakeUntil, earlier)
	} else {
		m.awakeUntil = m.now + max(m.idleTimeout(), time.Second)
	}
}

func (e Checkpointed) applyTo(m *Machine) {
	if m.phase != Checkpointing {
		return
	}
	if m.checkpoint = e; !e.Interrupted {
		m.noteObstacle(e.Obstacle)
	}
	switch {
	case e.Interrupted || m.quietDeadline() > m.now:
		m.deliver()
	case m.work().has(WorkQuestion):
		if e.Restricted {
			m.stayAwake()
		} else {
			m.end(Idle)
		}
	case m.stopsOnRequest():
		m.end(Stopped)
	case m.parks() || m.exitsWhenIdle():
		m.parkedFor = cmp.Or(m.request.Cause, CauseIdle)
		m.enter(Parking)
		m.do(m.parkTearDown())
	default:
		m.stayAwake()
	}
}

// parked follows the teardown of a quiet session.
func (m *Machine) parked() {
	m.enter(Parked)
	m.observed, m.suspended = Observation{}, false
	switch {
	case m.held > 0 && m.checkpoint.Restorable:
		m.wake()
	case !m.parks():
		m.end(Idle)
	}
}

func (m *Machine) wake() {
	if m.backoff > 0 && m.now-m.phaseSince < quickWake {
		m.backoff = min(2*m.backoff, longestBackoff)
	} else {
		m.backoff = 0 // or idleTimeout would return the last backoff
		m.backoff = min(m.idleTimeout(), firstBackoff)
	}
	m.noteWake()
	m.enter(Reclaiming)
	m.do(Claim{})
}

func (Restored) applyTo(m *Machine) {
	if m.phase == Restoring {
		m.quietSince = m.now
		// A key counts as a prompt does, though it came before the wake.
		if m.mode == Terminal && m.promptHeld {
			m.noteActivity()
		}
		m.deliver()
	}
}

func (RestoreFailed) applyTo(m *Machine) {
	if m.phase == Restoring {
		m.end(WakeFailed)
	}
}

func (e TornDown) applyTo(m *Machine) {
	switch {
	case m.phase == Parking:
		m.noteDetached(e.Remains && m.policy.Leftovers != LeftoversKeep)
		m.parked()
	case m.phase == Ending && m.afterPark && e.Remains:
		m.afterPark = false
		m.tearDown(syscall.SIGTERM)
	case m.phase == Ending:
		m.enter(Flushing)
		m.flush()
	}
}

// noteWake lengthens the quiet that it takes to park a session early, if the last early park was in vain.
func (m *Machine) noteWake() {
	if m.parkedFor.automatic() && m.now-m.phaseSince < quickWake {
		m.quietFor = min(2*max(m.quietFor, minQuiet), longestBackoff)
	} else {
		m.quietFor = 0
	}
}
