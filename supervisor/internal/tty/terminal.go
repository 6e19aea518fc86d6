// Package tty is the terminal: job control, the pty behind which a session parks, and telling keys from noise.
package tty

import (
	"os"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/internal/claude/cmdline"
	"claude-leash/internal/claude/tui"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
)

// ModeOf is the mode of a run with this process's standard streams.
func ModeOf(invocation cmdline.Invocation) lifecycle.Mode {
	mode := invocation.Mode(os.Environ(), term.IsTerminal(unix.Stdout))
	// The guardian is never in the foreground, so it cannot relay what is typed.
	if mode.HasWire() && term.IsTerminal(unix.Stdin) {
		return lifecycle.Terminal
	}
	return mode
}

// Terminal is the controlling terminal, whose foreground the host's job lends to claude when claude needs it.
// The nil Terminal is that of a run without one. Changing it from the background needs SIGTTOU ignored.
type Terminal struct {
	fd  int
	job int
	// hasUI is true if claude may have switched on screen modes.
	hasUI bool

	// borrower is claude's group once it has had the foreground, and modes are the terminal's from before that.
	borrower int
	modes    unix.Termios
}

// Open returns the controlling terminal of the process group job, or nil.
func Open(job int, mode lifecycle.Mode) *Terminal {
	fd, err := proc.OpenTerminal("/dev/tty", unix.O_NONBLOCK)
	if err != nil {
		return nil
	}
	return &Terminal{fd: fd, job: job, hasUI: mode == lifecycle.Terminal}
}

func (t *Terminal) foregroundIs(group int) bool {
	if t == nil {
		return false
	}
	foreground, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	return err == nil && int(int32(foreground)) == group
}

func (t *Terminal) jobInForeground() bool { return t != nil && t.foregroundIs(t.job) }

func (t *Terminal) lent() bool { return t != nil && t.borrower != 0 && t.foregroundIs(t.borrower) }

func (t *Terminal) currentModes() unix.Termios {
	if modes, err := unix.IoctlGetTermios(t.fd, proc.GetTermios); err == nil {
		return *modes
	}
	return t.modes
}

// LentTo records that group has been given the foreground, and the modes from before that.
func (t *Terminal) LentTo(group int, modes unix.Termios) {
	if t != nil && t.borrower != group {
		t.borrower, t.modes = group, modes
	}
}

func (t *Terminal) setForeground(group int) { _ = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group) }

// TakeBack returns the foreground to the job. If claude had no chance to clean up, it restores the terminal too.
func (t *Terminal) TakeBack(restore bool) {
	if t == nil || t.borrower == 0 {
		return
	}
	if t.lent() {
		t.setForeground(t.job)
	} else if !t.jobInForeground() {
		return
	}
	if restore {
		if t.hasUI && t.leftRaw() {
			// Keys and the terminal's replies that were meant for claude must not become a command for the shell.
			proc.DiscardInput(t.fd)
		}
		t.restore()
	}
}

// leftRaw reports whether the terminal is still in claude's raw mode. A shell's line editor keeps the signal keys on.
func (t *Terminal) leftRaw() bool {
	return t != nil && t.borrower != 0 && t.modes.Lflag&unix.ISIG != 0 && t.currentModes().Lflag&unix.ISIG == 0
}

func (t *Terminal) restore() {
	if t.leftRaw() || t.jobInForeground() && t.hasUI {
		_ = unix.IoctlSetTermios(t.fd, proc.SetTermios, &t.modes)
	}
	if t.hasUI {
		_, _ = unix.Write(t.fd, []byte(tui.ScreenReset))
	}
}

func (t *Terminal) exists() bool  { return t != nil }
func (t *Terminal) takeBack()     { t.TakeBack(false) }
func (t *Terminal) pause()        { t.TakeBack(false) }
func (t *Terminal) resized() bool { return false }
func (t *Terminal) exited()       {}

func (t *Terminal) lend(group int) unix.Termios {
	t.LentTo(group, t.currentModes())
	t.setForeground(group)
	return t.modes
}

func (t *Terminal) resume(claude Claude, takenBack bool) {
	if t.jobInForeground() && t.borrower == claude.Group() && claude.Running() && takenBack {
		t.setForeground(t.borrower)
	}
}

func (t *Terminal) finish(status lifecycle.Status) { t.TakeBack(status.Signal != 0 || t.leftRaw()) }

// letFinish leaves the session, after which the kernel fails claude's terminal calls and no longer stops it.
// A group's leader cannot start a session, so the guardian passes through claude's group.
func (t *Terminal) letFinish(claude Claude) {
	if claude.Running() && syscall.Setpgid(0, claude.Group()) == nil {
		_, _ = syscall.Setsid()
	}
}

func (t *Terminal) abandon(claude Claude, mirrored bool) {
	if t == nil {
		return
	}
	if t.lent() || t.jobInForeground() {
		t.TakeBack(true)
	} else if t.borrower != 0 && !mirrored {
		t.restore()
	}
	t.letFinish(claude)
	// From here on no call finds the job or claude in the foreground.
	unix.Close(t.fd)
	t.fd = -1
}
