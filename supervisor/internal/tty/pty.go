package tty

import (
	"cmp"
	"os"
	"sync"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/internal/bounded"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
)

// drainTimeout is how long job control waits for a terminal that takes no output.
const drainTimeout = time.Second

// Pty is a terminal of the leash's own between the user's terminal and claude, so that claude can go and come back unseen.
//
// The guardian leads the pty's session, and claude is a job in it. Claude starts in its background, and so stops when it
// first needs a terminal. Only then does the relay put the user's terminal into raw mode, and start to read it.
type Pty struct {
	front proc.Info
	// foreground tells which group has the user's terminal.
	foreground func() int
	// userFD is the user's terminal. It is opened anew, so that it can be non-blocking.
	userFD, slave int
	slaveFile     *os.File

	keys    keyRelay
	display display
	waker   waker

	// mu guards the modes, which the end of the run restores off the event loop.
	mu sync.Mutex
	// taken is true while the user's terminal has rawModes, and everTaken from the first time on.
	taken, everTaken bool
	modes, rawModes  unix.Termios
	size             unix.Winsize
	resizedAt        time.Time
}

// OpenPty moves this process into the session of a new pty. changed says that there is [Pty.News].
// It returns nil, having changed nothing, if stdin and stdout are not the controlling terminal or there is no pty to be had.
func OpenPty(front proc.Info, changed func()) (*Pty, error) {
	if !isControlling(unix.Stdin) || !isControlling(unix.Stdout) {
		return nil, nil
	}
	userFD, err := proc.OpenTerminal(proc.TerminalPath(unix.Stdin), unix.O_NONBLOCK)
	if err != nil {
		return nil, nil
	}
	master, slaveFile, err := proc.OpenPty()
	// A group's leader cannot start a session, so the guardian passes through the front's group.
	if err != nil || syscall.Setpgid(0, front.Group) != nil || syscall.Getpgrp() == os.Getpid() {
		unix.Close(userFD)
		return nil, nil
	}
	if _, err := syscall.Setsid(); err != nil {
		return nil, err
	}
	slave := int(slaveFile.Fd())
	if err := unix.IoctlSetInt(slave, unix.TIOCSCTTY, 0); err != nil {
		return nil, err
	}
	p := &Pty{front: front, foreground: proc.Foreground(front.PID), userFD: userFD, slave: slave, slaveFile: slaveFile}
	p.waker = waker{keys: &p.keys, display: &p.display, changed: changed}
	p.keys = keyRelay{terminal: userFD, master: master, slave: slave, mayRead: p.jobInForeground, onHeld: p.waker.onKeyHeld}
	p.display = display{terminal: userFD, master: master, onOutput: p.waker.onOutput}
	p.display.resize(&p.size)
	p.copyModes()
	p.copySize()
	p.keys.start()
	go p.display.pump()
	return p, nil
}

func isControlling(fd int) bool {
	_, err := unix.IoctlGetInt(fd, unix.TIOCGPGRP)
	return err == nil
}

// Attach returns the streams for a new claude. The caller closes them.
func (p *Pty) Attach() (stdin, stdout *os.File, err error) {
	// Each claude gets a file of its own, for it changes the file's blocking mode.
	if stdin, err = proc.Reopen(p.slaveFile); err == nil {
		stdout, err = proc.Reopen(p.slaveFile)
	}
	return stdin, stdout, err
}

// CarriesStderr reports whether stderr is the user's terminal too, so that claude's has to go through the pty.
func (p *Pty) CarriesStderr() bool {
	var stdout, stderr unix.Stat_t
	return unix.Fstat(unix.Stdout, &stdout) == nil && unix.Fstat(unix.Stderr, &stderr) == nil && term.IsTerminal(unix.Stderr) && stdout.Rdev == stderr.Rdev
}

// Drain prepares for claude's end. What a parking claude prints from here on is not shown.
func (p *Pty) Drain(parking bool) {
	if parking {
		p.waker.park()
	}
}

// Detach takes the last output of a claude that is gone.
func (p *Pty) Detach() { p.drain() }

// Flush leaves the terminal as claude would have. Unless timeout is zero, it waits no longer for the terminal to take the output.
func (p *Pty) Flush(timeout time.Duration) {
	p.release(p.jobInForeground())
	bounded.Run(cmp.Or(timeout, lifecycle.Never), func() {
		p.display.drain()
		proc.WriteAll(p.userFD, p.display.lastOutput())
	})
}

func (p *Pty) drain() { bounded.Run(drainTimeout, p.display.drain) }

func (p *Pty) copyModes() {
	if modes, err := unix.IoctlGetTermios(p.userFD, proc.GetTermios); err == nil {
		if p.taken && *modes == p.rawModes {
			modes = &p.modes
		}
		_ = unix.IoctlSetTermios(p.slave, proc.SetTermios, modes)
	}
}

// copySize has the kernel send SIGWINCH to the pty's foreground. It reports whether the size is new.
func (p *Pty) copySize() bool {
	size, err := unix.IoctlGetWinsize(p.userFD, unix.TIOCGWINSZ)
	if err != nil || *size == p.size {
		return false
	}
	p.size, p.resizedAt = *size, time.Now()
	p.display.resize(size)
	_ = unix.IoctlSetWinsize(p.slave, unix.TIOCSWINSZ, size)
	return true
}

// resized takes a SIGWINCH, and reports whether claude has got one of its own from the pty, or there is none to get it.
func (p *Pty) resized() bool {
	if !p.copySize() {
		return false
	}
	p.waker.redraw()
	return p.lent()
}

func (p *Pty) jobInForeground() bool {
	return p.foreground() == p.front.Group
}

func (p *Pty) exists() bool { return true }

func (p *Pty) lent() bool {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.taken
}

func (p *Pty) setForeground(group int) { _ = unix.IoctlSetPointerInt(p.slave, unix.TIOCSPGRP, group) }

func (p *Pty) lend(group int) unix.Termios {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.copyModes()
	p.take(group)
	return p.modes
}

func (p *Pty) resume(claude Claude, _ bool) {
	if !p.jobInForeground() {
		p.takeBack()
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.everTaken && (claude.Running() || p.waker.isParked()) && p.take(claude.Group()) {
		// The shell has written over the frame.
		p.waker.redraw()
	}
}

// take starts the relay, and reports whether the terminal had other modes until now.
func (p *Pty) take(group int) (changed bool) {
	modes, err := unix.IoctlGetTermios(p.userFD, proc.GetTermios)
	if changed = err == nil && (!p.taken || *modes != p.rawModes); changed {
		p.modes, p.taken, p.everTaken = *modes, true, true
		_, _ = term.MakeRaw(p.userFD)
		if raw, err := unix.IoctlGetTermios(p.userFD, proc.GetTermios); err == nil {
			p.rawModes = *raw
		}
		p.passTypeAhead()
	}
	if group != 0 {
		p.setForeground(group)
	}
	p.copySize()
	p.keys.update(func() { p.keys.reading = true })
	return changed
}

// passTypeAhead hands over what the user's terminal has already echoed, without a second echo.
func (p *Pty) passTypeAhead() {
	modes, err := unix.IoctlGetTermios(p.slave, proc.GetTermios)
	if err != nil || modes.Lflag&unix.ECHO == 0 || !proc.HasUnread(p.userFD) {
		return
	}
	silent := *modes
	silent.Lflag &^= unix.ECHO
	_ = unix.IoctlSetTermios(p.slave, proc.SetTermios, &silent)
	bounded.Run(drainTimeout, p.keys.readNow)
	_ = unix.IoctlSetTermios(p.slave, proc.SetTermios, modes)
}

func (p *Pty) pause() {
	p.keys.update(func() { p.keys.reading = false })
	p.drain()
}

func (p *Pty) takeBack() {
	p.pause()
	p.release(p.jobInForeground())
}

// release stops the relay of keys. The pty's foreground goes to the guardian, so that its exit hangs up nobody else.
func (p *Pty) release(restore bool) {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.keys.update(func() { p.keys.reading = false })
	p.setForeground(os.Getpid())
	// A shell that has taken the terminal may have set modes of its own, and needs the signal keys.
	if modes, err := unix.IoctlGetTermios(p.userFD, proc.GetTermios); p.taken && err == nil && (restore || modes.Lflag&unix.ISIG == 0) {
		_ = unix.IoctlSetTermios(p.userFD, proc.SetTermios, &p.modes)
	}
	p.taken = false
}

// letFinish needs no terminal of the user's: claude gets the pty alone.
func (p *Pty) letFinish(claude Claude) { p.setForeground(claude.Group()) }

func (p *Pty) exited() {
	if !p.waker.isParked() {
		p.takeBack()
	}
}

func (p *Pty) finish(status lifecycle.Status) {
	if p.waker.isParked() {
		p.setForeground(os.Getpid())
		p.display.parked(status.Signal == 0)
	}
}

func (p *Pty) abandon(Claude, bool) {
	p.release(false)
	bounded.Run(drainTimeout, func() { proc.WriteAll(p.userFD, p.display.abandon()) })
}
