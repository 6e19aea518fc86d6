package tty

import (
	"os/signal"
	"syscall"

	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/ipc"
)

// Claude is the process group that job control acts on.
type Claude interface {
	Group() int
	Running() bool
	Frozen() bool
	Stopping() bool
	OwnSession() bool
	Signal(syscall.Signal)
	SignalGroup(syscall.Signal)
}

// Job is the guardian's side of job control. Claude has a process group of its own, so the front
// has to be stopped when claude is, and claude has to be given the terminal when it asks.
type Job struct {
	terminal *Terminal
	mode     lifecycle.Mode
	claude   Claude
	front    proc.ID
	send     func(ipc.Message)
	report   func(lifecycle.Event)

	// inheritedTTOU is true if SIGTTOU came ignored. The guardian ignores it in any case.
	inheritedTTOU bool
	// forwardedStop is the stop signal that came through the front and is on its way, or zero.
	forwardedStop syscall.Signal
	// stoppedBy is the signal that has claude stopped, or zero.
	stoppedBy syscall.Signal
	// mirrored is true while the front is stopped in claude's place, and continues counts the front's SIGCONTs.
	mirrored  bool
	continues int
}

// NewJob returns job control for the front's process group. It talks to the front through send, and to lifecycle through report.
func NewJob(front proc.Info, mode lifecycle.Mode, send func(ipc.Message), report func(lifecycle.Event)) *Job {
	job := &Job{terminal: Open(front.Group, mode), mode: mode, front: front.ID, send: send, report: report, inheritedTTOU: proc.Ignored(syscall.SIGTTOU)}
	signal.Ignore(syscall.SIGTTOU)
	return job
}

// Control makes claude the one that job control acts on.
func (j *Job) Control(claude Claude) { j.claude, j.stoppedBy = claude, 0 }

// InForeground reports whether the front may read from the terminal.
func (j *Job) InForeground() bool { return j.terminal.jobInForeground() }

// Start calls start while the job control signals are set as claude is to inherit them.
func (j *Job) Start(start func() error) error {
	// A shell ignores these two in $(…), and claude would then never stop to ask for the terminal.
	if j.InForeground() {
		proc.DefaultAction(syscall.SIGTTIN)
		proc.DefaultAction(syscall.SIGTTOU)
	} else if !j.inheritedTTOU {
		proc.DefaultAction(syscall.SIGTTOU)
	}
	defer signal.Ignore(syscall.SIGTTOU)
	return start()
}

// Finish takes the terminal back from a claude that has ended, and restores it if claude did not.
func (j *Job) Finish(status lifecycle.Status) {
	j.terminal.TakeBack(status.Signal != 0 || j.terminal.leftRaw())
}

func needsTerminal(sig syscall.Signal) bool { return sig == syscall.SIGTTIN || sig == syscall.SIGTTOU }

// OnSignal takes a signal that was sent to the front.
func (j *Job) OnSignal(sig syscall.Signal) {
	switch {
	case sig == syscall.SIGCONT:
		j.continues++
		j.Resume()
	case needsTerminal(sig) && (j.terminal.lent() || j.InForeground()):
		// Another member of the job wants the terminal, such as a pager.
		j.terminal.TakeBack(false)
		_ = syscall.Kill(-j.terminal.job, syscall.SIGCONT)
	case sig != syscall.SIGTSTP && !needsTerminal(sig):
		j.report(lifecycle.Signalled{Signal: sig})
	case j.claude.Running() && j.stoppedBy == 0 && !j.claude.OwnSession():
		j.forwardedStop = sig
		j.claude.SignalGroup(sig)
	default:
		j.mirrorStop(sig, false)
	}
}

// Forward passes a signal on. What the keyboard may have sent goes to claude's whole group, as the terminal would have sent it.
func (j *Job) Forward(sig syscall.Signal) {
	fromKeyboard := (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && j.InForeground()
	if fromKeyboard || sig == syscall.SIGWINCH {
		j.claude.SignalGroup(sig)
	} else {
		j.claude.Signal(sig)
	}
}

// OnStopped follows a claude that a signal has stopped.
func (j *Job) OnStopped(sig syscall.Signal) {
	forwarded := j.forwardedStop == sig
	j.stoppedBy, j.forwardedStop = sig, 0
	switch {
	case j.claude.Frozen():
	case needsTerminal(sig) && !forwarded && j.InForeground():
		j.lend()
		j.claude.SignalGroup(syscall.SIGCONT)
	case j.claude.Stopping():
		// A claude that is shutting down in the background must not stop at the terminal again.
		if needsTerminal(sig) {
			j.orphanClaude()
		}
		j.claude.SignalGroup(syscall.SIGCONT)
	case forwarded:
		j.mirrorStop(sig, false)
	case j.terminal != nil && !j.mode.HasWire():
		// Without the leash, claude would have shared the group that it stopped.
		j.mirrorStop(sig, sig != syscall.SIGSTOP)
	case j.terminal != nil && needsTerminal(sig):
		j.mirrorStop(sig, true)
	case sig != syscall.SIGSTOP && !j.mode.HasWire():
		j.mirrorStop(sig, false)
	}
}

func (j *Job) mirrorStop(sig syscall.Signal, wholeGroup bool) {
	if j.mirrored {
		return
	}
	j.mirrored = true
	j.terminal.TakeBack(false)
	j.send(ipc.Suspend{Signal: sig, WholeGroup: wholeGroup, Continues: j.continues})
	j.report(lifecycle.Suspended{Stopped: true})
}

// OnContinued follows a claude that somebody has continued directly.
func (j *Job) OnContinued() {
	if j.stoppedBy = 0; j.mirrored {
		_ = j.front.Signal(syscall.SIGCONT)
	}
}

// Resume continues claude, unless it is frozen, and gives it back the terminal that it had.
func (j *Job) Resume() {
	if j.InForeground() && j.terminal.borrower == j.claude.Group() && j.claude.Running() && j.mirrored {
		j.lend()
	}
	j.mirrored, j.forwardedStop = false, 0
	if !j.claude.Frozen() {
		j.stoppedBy = 0
		j.claude.SignalGroup(syscall.SIGCONT)
	}
	j.report(lifecycle.Suspended{Stopped: false})
}

// OnUnstoppable is for a job that no shell controls any more, and that the kernel would not have stopped.
func (j *Job) OnUnstoppable() {
	if !j.mirrored {
		return
	}
	if needsTerminal(j.stoppedBy) && !j.InForeground() {
		j.orphanClaude()
	}
	j.Resume()
}

func (j *Job) lend() {
	j.terminal.LentTo(j.claude.Group(), j.terminal.currentModes())
	j.send(ipc.Lent{Group: j.claude.Group(), Modes: j.terminal.modes})
	j.terminal.setForeground(j.claude.Group())
}

// orphanClaude leaves the session, after which the kernel fails claude's terminal calls and no longer stops it.
// A group's leader cannot start a session, so the guardian passes through claude's group.
func (j *Job) orphanClaude() {
	if j.claude.Running() && syscall.Setpgid(0, j.claude.Group()) == nil {
		_, _ = syscall.Setsid()
	}
}

// OnFrontDied hands the terminal back at once, because the shell is about to show its prompt.
func (j *Job) OnFrontDied() {
	if j.terminal == nil {
		return
	}
	if j.terminal.lent() || j.InForeground() {
		j.terminal.TakeBack(true)
	} else if j.terminal.borrower != 0 && !j.mirrored {
		j.terminal.restore()
	}
	j.orphanClaude()
	j.terminal = nil
}
