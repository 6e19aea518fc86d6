package proc

import (
	"syscall"
	"unsafe"

	"golang.org/x/sys/unix"
)

// Signal signals this very process. macOS has no handle for one, so its start time is checked just before.
func (id ID) Signal(sig unix.Signal) error {
	if _, err := id.Stat(); err != nil {
		return err
	}
	return unix.Kill(id.PID, sig)
}

// ContinueOnExit does nothing: macOS has no way to choose the signal that a closed descriptor sends.
func ContinueOnExit(int) {}

// StopSignal is the signal that stopped a child, or zero if it has been continued.
// Go's own method follows other BSDs, and takes SIGSTOP for a continuation.
func StopSignal(status syscall.WaitStatus) syscall.Signal {
	return syscall.Signal(xnuStopSignal(uint32(status)))
}

// signalAction is struct sigaction of bsd/sys/signal.h. All zero means the default action.
type signalAction struct {
	handler uintptr
	_       [2]uint32
}

func sigaction(sig unix.Signal, set, old *signalAction) {
	_, _, _ = libCall(libSigaction, uintptr(sig), uintptr(unsafe.Pointer(set)), uintptr(unsafe.Pointer(old)), 0, 0, 0)
}

func raiseUnblocked(sig unix.Signal) {
	const unblock, setMask = 2, 3 // SIG_UNBLOCK and SIG_SETMASK in bsd/sys/signal.h
	only, before := uint32(1)<<(sig-1), uint32(0)
	_, _, _ = libCall(libSigmask, unblock, uintptr(unsafe.Pointer(&only)), uintptr(unsafe.Pointer(&before)), 0, 0, 0)
	_, _, _ = libCall(libRaise, uintptr(sig), 0, 0, 0, 0, 0)
	_, _, _ = libCall(libSigmask, setMask, uintptr(unsafe.Pointer(&before)), 0, 0, 0, 0)
}
