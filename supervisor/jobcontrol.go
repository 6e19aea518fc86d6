package supervisor

import (
	"syscall"

	"claude-leash/lifecycle"
)

// job is the guardian's side of job control. Claude has a process group of its own, so the front
// has to be stopped when claude is, and claude has to be given the terminal when it asks.
type job struct {
	terminal *terminal
	// inheritedTTOU is true if SIGTTOU came ignored. The guardian ignores it in any case.
	inheritedTTOU bool
	// forwardedStop is the stop signal that came through the front and is on its way, or zero.
	forwardedStop syscall.Signal
	// stoppedBy is the signal that has claude stopped, or zero.
	stoppedBy syscall.Signal
	// mirrored is true while the front is stopped in claude's place, and continues counts the front's SIGCONTs.
	mirrored  bool
	continues int32
}

func needsTerminal(sig syscall.Signal) bool { return sig == syscall.SIGTTIN || sig == syscall.SIGTTOU }

// onSignal takes a signal that was sent to the front.
func (g *guardian) onSignal(sig syscall.Signal) {
	switch {
	case sig == syscall.SIGCONT:
		g.continues++
		g.resume()
	case needsTerminal(sig) && (g.terminal.lent() || g.terminal.jobInForeground()):
		// Another member of the job wants the terminal, such as a pager.
		g.terminal.takeBack(false)
		_ = syscall.Kill(-g.terminal.job, syscall.SIGCONT)
	case sig != syscall.SIGTSTP && !needsTerminal(sig):
		g.step(lifecycle.Signalled{Signal: sig})
	case g.child.running && g.stoppedBy == 0 && !g.child.ownSession:
		g.forwardedStop = sig
		g.signalGroup(sig)
	default:
		g.mirrorStop(sig, false)
	}
}

// forward sends what the keyboard may have sent to claude's whole group, as the terminal would have.
func (g *guardian) forward(sig syscall.Signal) {
	fromKeyboard := (sig == syscall.SIGINT || sig == syscall.SIGQUIT) && g.terminal.jobInForeground()
	if fromKeyboard || sig == syscall.SIGWINCH {
		g.signalGroup(sig)
	} else if g.child.running {
		_ = syscall.Kill(g.child.PID, sig)
	}
}

// signalGroup is safe because claude, which leads the group, has not been reaped.
func (g *guardian) signalGroup(sig syscall.Signal) {
	if g.child.running {
		_ = syscall.Kill(-g.child.PID, sig)
	}
}

func (g *guardian) onStopped(sig syscall.Signal) {
	forwarded := g.forwardedStop == sig
	g.stoppedBy, g.forwardedStop = sig, 0
	switch {
	case g.child.frozen:
	case needsTerminal(sig) && !forwarded && g.terminal.jobInForeground():
		g.lend()
		g.signalGroup(syscall.SIGCONT)
	case g.child.leaving:
		g.letFinish()
	case forwarded:
		g.mirrorStop(sig, false)
	case g.terminal != nil && !g.mode.HasWire():
		// Without the leash, claude would have shared the group that it stopped.
		g.mirrorStop(sig, sig != syscall.SIGSTOP)
	case g.terminal != nil && needsTerminal(sig):
		g.mirrorStop(sig, true)
	case sig != syscall.SIGSTOP && !g.mode.HasWire():
		g.mirrorStop(sig, false)
	}
}

func (g *guardian) mirrorStop(sig syscall.Signal, wholeGroup bool) {
	if g.mirrored {
		return
	}
	g.mirrored = true
	g.terminal.takeBack(false)
	g.link.send(noteFields{Kind: noteSuspend, Signal: int32(sig), Yes: wholeGroup, Code: g.continues})
	g.step(lifecycle.Suspended{Stopped: true})
}

// onContinued follows a claude that somebody has continued directly.
func (g *guardian) onContinued() {
	if g.stoppedBy = 0; g.mirrored {
		_ = g.front.Signal(syscall.SIGCONT)
	}
}

func (g *guardian) resume() {
	if g.terminal.jobInForeground() && g.terminal.borrower == g.child.PID && g.child.running && g.mirrored {
		g.lend()
	}
	g.mirrored, g.forwardedStop = false, 0
	if !g.child.frozen {
		g.stoppedBy = 0
		g.signalGroup(syscall.SIGCONT)
	}
	g.step(lifecycle.Suspended{Stopped: false})
}

// onUnstoppable is for a job that no shell controls any more, and that the kernel would not have stopped.
func (g *guardian) onUnstoppable() {
	if !g.mirrored {
		return
	}
	if needsTerminal(g.stoppedBy) && !g.terminal.jobInForeground() {
		g.orphanClaude()
	}
	g.resume()
}

func (g *guardian) lend() {
	g.terminal.borrowedBy(g.child.PID, g.terminal.currentModes())
	g.link.send(noteFields{Kind: noteLent, PID: int32(g.child.PID), Modes: g.terminal.modes})
	g.terminal.setForeground(g.child.PID)
}

// letFinish keeps a claude that is shutting down in the background from stopping at the terminal again.
func (g *guardian) letFinish() {
	if needsTerminal(g.stoppedBy) {
		g.orphanClaude()
	}
	g.signalGroup(syscall.SIGCONT)
}

// orphanClaude leaves the session, after which the kernel fails claude's terminal calls and no longer stops it.
// A group's leader cannot start a session, so the guardian passes through claude's group.
func (g *guardian) orphanClaude() {
	if g.child.running && syscall.Setpgid(0, g.child.PID) == nil {
		_, _ = syscall.Setsid()
	}
}

// onFrontDied hands the terminal back at once, because the shell is about to show its prompt.
func (g *guardian) onFrontDied() {
	if ours := g.terminal.lent() || g.terminal.jobInForeground(); ours {
		g.terminal.takeBack(true)
	} else if g.terminal != nil && g.terminal.borrower != 0 && !g.mirrored {
		g.terminal.restore()
	}
	if g.terminal != nil {
		g.orphanClaude()
	}
	g.terminal = nil
	g.step(lifecycle.Lost{Reason: lifecycle.LeashKilled})
}
