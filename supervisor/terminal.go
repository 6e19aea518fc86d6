package supervisor

import (
	"os"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

// typingStep is how far a terminal's access time can lag behind the last key.
const typingStep = 9 * time.Second

func modeOf(invocation claude.Invocation) lifecycle.Mode {
	mode := invocation.Mode(os.Environ(), term.IsTerminal(unix.Stdout))
	// The guardian is never in the foreground, so it cannot relay what is typed.
	if mode.HasWire() && term.IsTerminal(unix.Stdin) {
		return lifecycle.Terminal
	}
	return mode
}

// terminal is the controlling terminal, whose foreground the host's job lends to claude when claude needs it.
// The nil terminal is that of a run without one. Changing it from the background needs SIGTTOU ignored.
type terminal struct {
	fd  int
	job int
	// hasUI is true if claude may have switched on screen modes.
	hasUI bool

	// borrower is claude's group once it has had the foreground, and modes are the terminal's from before that.
	borrower int
	modes    unix.Termios
}

func openTerminal(job int, mode lifecycle.Mode) *terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_NOCTTY|unix.O_NONBLOCK|unix.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	return &terminal{fd: fd, job: job, hasUI: mode == lifecycle.Terminal}
}

func (t *terminal) foregroundIs(group int) bool {
	if t == nil {
		return false
	}
	foreground, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	return err == nil && int(int32(foreground)) == group
}

func (t *terminal) jobInForeground() bool { return t != nil && t.foregroundIs(t.job) }

func (t *terminal) lent() bool { return t != nil && t.borrower != 0 && t.foregroundIs(t.borrower) }

func (t *terminal) currentModes() unix.Termios {
	if modes, err := unix.IoctlGetTermios(t.fd, proc.GetTermios); err == nil {
		return *modes
	}
	return t.modes
}

func (t *terminal) borrowedBy(group int, modes unix.Termios) {
	if t != nil && t.borrower != group {
		t.borrower, t.modes = group, modes
	}
}

func (t *terminal) setForeground(group int) { _ = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group) }

// takeBack returns the foreground to the job. If claude had no chance to clean up, it restores the terminal too.
func (t *terminal) takeBack(restore bool) {
	if t == nil || t.borrower == 0 {
		return
	}
	if t.lent() {
		t.setForeground(t.job)
	} else if !t.jobInForeground() {
		return
	}
	if restore {
		t.restore()
	}
}

// leftRaw reports whether the terminal is still in claude's raw mode. A shell's line editor keeps the signal keys on.
func (t *terminal) leftRaw() bool {
	return t != nil && t.borrower != 0 && t.modes.Lflag&unix.ISIG != 0 && t.currentModes().Lflag&unix.ISIG == 0
}

func (t *terminal) restore() {
	if t.leftRaw() || t.jobInForeground() && t.hasUI {
		_ = unix.IoctlSetTermios(t.fd, proc.SetTermios, &t.modes)
	}
	if t.hasUI {
		_, _ = unix.Write(t.fd, []byte(claude.ScreenReset))
	}
}

// lastKey is the terminal's access time as typing last saw it.
var lastKey atomic.Int64

// typing reports whether a key may have been pressed since the last call.
func typing() bool {
	for _, fd := range []int{unix.Stdin, unix.Stdout} {
		var stat unix.Stat_t
		if term.IsTerminal(fd) && unix.Fstat(fd, &stat) == nil {
			return lastKey.Swap(stat.Atim.Nano()) != stat.Atim.Nano() || time.Since(time.Unix(stat.Atim.Unix())).Abs() < typingStep
		}
	}
	return false
}
