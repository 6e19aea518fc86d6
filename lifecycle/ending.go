package lifecycle

import (
	"cmp"
	"syscall"
	"time"
)

// readerGrace is how long a command may outlive its reader. In "claude --version | head -1" it is about to exit with 0.
const readerGrace = 2 * time.Second

func (e Lost) applyTo(m *Machine) {
	if e.Reason == PeerLost && m.mode == Command && !m.over() {
		m.cutOffAt = cmp.Or(m.cutOffAt, m.now+readerGrace)
		return
	}
	m.hurry()
	m.end(e.Reason)
}

func (e Evicted) applyTo(m *Machine) {
	m.hurry()
	m.end(e.Reason)
}

func (Refused) applyTo(m *Machine) { m.end(HeldElsewhere) }

func (e StartFailed) applyTo(m *Machine) {
	reason := NotStarted
	if m.phase == Restoring {
		reason = WakeFailed
	}
	m.endWith(reason, Status{Code: e.Code})
}

func (e ClaudeExited) applyTo(m *Machine) {
	if m.phase == Parking || m.statusFixed {
		return
	}
	m.status = e.Status
	if m.phase == Restoring {
		m.end(WakeFailed)
	} else {
		m.end(Exited)
	}
}

func (e Signalled) applyTo(m *Machine) {
	terminates := e.Signal == syscall.SIGTERM || e.Signal == syscall.SIGHUP
	interrupts := e.Signal == syscall.SIGINT || e.Signal == syscall.SIGQUIT
	if terminates || interrupts && m.phase == Flushing {
		m.hurry()
	}
	switch {
	case terminates && m.over():
	case terminates && m.hasClaude():
		m.begin(Signal, e.Signal)
	case m.phase == Ending, m.hasClaude() && !(interrupts && (m.contested || m.phase == Restoring)):
		m.do(Forward(e))
	case !terminates && !interrupts:
	// From here on there is no claude to react, so the leash ends as one would have.
	case m.phase == Claiming || m.contested:
		m.endWith(Signal, Status{Signal: e.Signal})
	case e.Signal == syscall.SIGINT:
		m.endWith(Signal, Status{})
	default:
		m.endWith(Signal, codeFor(e.Signal))
	}
}

func (m *Machine) end(reason Reason) { m.begin(reason, syscall.SIGTERM) }

func (m *Machine) endWith(reason Reason, status Status) {
	if !m.over() {
		m.status, m.statusFixed = status, true
		m.end(reason)
	}
}

// begin starts the ending. The first reason stands.
func (m *Machine) begin(reason Reason, first syscall.Signal) {
	if m.over() {
		return
	}
	m.reason, m.hurried = reason, reason != Exited
	m.turnCut, m.promptLost = m.hasClaude() && m.wire.Work.has(unanswered), m.promptHeld
	m.statusFixed = m.statusFixed || !m.hasClaude()
	m.afterPark, m.contested = m.phase == Parking, false
	m.enter(Ending)
	if !m.afterPark {
		m.tearDown(first)
	}
}

func (m *Machine) tearDown(first syscall.Signal) {
	reason := m.reason
	// On EOF or SIGINT a parked run exits 0, as its claude would have by itself.
	if m.statusFixed && m.status == (Status{}) && (reason == InputClosed || reason == Signal) {
		reason = Exited
	}
	tearDown := m.policy.TearDown(m.mode, reason, m.status)
	tearDown.First = first
	m.do(tearDown)
}

// TearDown is how to end a run of this mode for this reason. status is claude's, if it has exited.
func (p Policy) TearDown(mode Mode, reason Reason, status Status) TearDown {
	// Claude catches SIGTERM and SIGHUP, and exits with their codes.
	byItself := reason == Exited && status.Signal == 0 && status != codeFor(syscall.SIGTERM) && status != codeFor(syscall.SIGHUP)
	return TearDown{
		First:         syscall.SIGTERM,
		KeepLeftovers: p.Leftovers == LeftoversKeep || p.Leftovers == LeftoversAuto && byItself && mode != Editor,
	}
}

func (m *Machine) flush() {
	if m.hurried {
		m.do(Flush{Patience: max(m.policy.Grace, time.Second)})
	} else {
		m.do(Flush{})
	}
}

// hurry limits the wait for a host that does not read claude's last output.
func (m *Machine) hurry() {
	if m.over() && !m.hurried {
		m.hurried = true
		if m.phase == Flushing {
			m.flush()
		}
	}
}

func (Flushed) applyTo(m *Machine) {
	if m.phase == Flushing {
		m.enter(Done)
		m.do(Exit{m.outcome()})
	}
}

func (m *Machine) outcome() Outcome {
	outcome := Outcome{Reason: m.reason, Status: m.status}
	explained := func(code int) Outcome {
		return Outcome{Reason: m.reason, Status: Status{Code: code}, Explain: true, PromptLost: m.promptLost, ChangeLost: m.wire.ChangeLost}
	}
	chosen := func(code int) Outcome {
		if m.mode.HasWire() && !m.started {
			return Outcome{Reason: m.reason, Status: Status{Code: code}, Explain: true, PromptLost: true}
		}
		if m.mode == Editor && !m.turnCut && !m.promptLost && !m.wire.ChangeLost {
			return Outcome{Reason: m.reason}
		}
		return explained(code)
	}
	switch m.reason {
	case Hangup:
		outcome.Status = codeFor(syscall.SIGHUP)
	case InputClosed:
		if !m.statusFixed {
			return chosen(codeTimedOut)
		}
	case Idle, Deadline:
		return chosen(codeTimedOut)
	case FolderGone, Replaced, Stopped:
		return chosen(codeTryAgain)
	case HeldElsewhere:
		return explained(codeTryAgain)
	case NotStarted, WakeFailed:
		return explained(max(m.status.ShellCode(), CodeFailure))
	}
	return outcome
}
