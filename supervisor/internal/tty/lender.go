package tty

import (
	"syscall"

	"golang.org/x/sys/unix"

	"claude-leash/lifecycle"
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

// lender gives claude the user's terminal when claude needs it: the terminal itself, or a [Pty] in its place.
type lender interface {
	exists() bool
	jobInForeground() bool
	lent() bool
	// lend is for a group that has stopped at the terminal. It returns the modes to put back if claude cannot.
	lend(group int) unix.Termios
	takeBack()
	// pause lets the front read the terminal, in the modes that it has, until the next resume.
	pause()
	// resume follows a SIGCONT. takenBack is true if claude has been without the terminal.
	resume(claude Claude, takenBack bool)
	// resized takes a SIGWINCH, and reports whether claude has got one already.
	resized() bool
	// letFinish keeps claude from stopping at a terminal that it cannot have.
	letFinish(Claude)
	// exited follows claude's end, and finish that of its tree.
	exited()
	finish(lifecycle.Status)
	// abandon hands the terminal back at once, because the front has died and the shell is about to show its prompt.
	abandon(claude Claude, mirrored bool)
}
