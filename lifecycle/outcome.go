package lifecycle

import "syscall"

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
