package proc

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
)

// Ignored asks the kernel, because os/signal does not know about inherited job control signals.
func Ignored(sig syscall.Signal) bool {
	const ignore = 1 // SIG_IGN
	var action signalAction
	sigaction(sig, nil, &action)
	return action.handler == ignore
}

// Catch is signal.Notify that leaves ignored signals alone, so that claude inherits them as ignored.
func Catch(into chan<- os.Signal, signals ...syscall.Signal) {
	for _, sig := range signals {
		if !Ignored(sig) {
			signal.Notify(into, sig)
		}
	}
}

// DefaultAction gives sig the kernel's default action, which signal.Reset does not. signal.Notify undoes it.
func DefaultAction(sig syscall.Signal) {
	signal.Ignore(sig)
	sigaction(sig, &signalAction{}, nil)
}

// Raise lets sig take its default action on this process before it returns.
func Raise(sig syscall.Signal) {
	runtime.LockOSThread()
	defer runtime.UnlockOSThread()
	DefaultAction(sig)
	raiseUnblocked(sig)
}
