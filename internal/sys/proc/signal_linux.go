package proc

import (
	"os"
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// open returns a handle that cannot come to mean another process, or -1 where the system has none.
func (id ID) open() int {
	if !pidfd.allowed() {
		return -1
	}
	fd, err := unix.PidfdOpen(id.PID, 0)
	if err != nil {
		return -1
	}
	return fd
}

// Signal signals this very process, never a later one with its pid.
func (id ID) Signal(sig unix.Signal) error {
	fd := id.open()
	if fd >= 0 {
		defer unix.Close(fd)
	}
	if _, err := id.Stat(); err != nil {
		return err
	}
	if fd >= 0 {
		if err := unix.PidfdSendSignal(fd, sig, nil, 0); err == nil || err == unix.ESRCH {
			return nil
		}
	}
	return unix.Kill(id.PID, sig)
}

// ContinueOnExit has the kernel send pid a SIGCONT when this process ends, by SIGKILL too.
// It keeps both ends of a pipe: whichever closes first notifies the owner of the other (pipe_release in fs/pipe.c).
func ContinueOnExit(pid int) {
	var ends [2]int
	if unix.Pipe2(ends[:], unix.O_CLOEXEC) != nil {
		return
	}
	for _, fd := range ends {
		// Without the choice of signal, the notice would be a SIGIO.
		if _, err := unix.FcntlInt(uintptr(fd), unix.F_SETSIG, int(unix.SIGCONT)); err == nil {
			_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETOWN, pid)
			_, _ = unix.FcntlInt(uintptr(fd), unix.F_SETFL, unix.O_ASYNC)
		}
	}
}

// StopSignal is the signal that stopped a child, or zero if it has been continued.
func StopSignal(status syscall.WaitStatus) syscall.Signal { return max(status.StopSignal(), 0) }

// signalAction is large enough on every architecture, and all zero means the default action.
type signalAction struct {
	handler uintptr
	_       [3]uint64
}

func sigaction(sig unix.Signal, set, old *signalAction) {
	const signalSetBytes = 8
	_, _, _ = unix.RawSyscall6(unix.SYS_RT_SIGACTION, uintptr(sig), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), signalSetBytes, 0, 0)
}

func raiseUnblocked(sig unix.Signal) {
	var only, before unix.Sigset_t
	only.Val[0] = 1 << (sig - 1)
	_ = unix.PthreadSigmask(unix.SIG_UNBLOCK, &only, &before)
	_ = unix.Tgkill(os.Getpid(), unix.Gettid(), sig)
	_ = unix.PthreadSigmask(unix.SIG_SETMASK, &before, nil)
}
