package supervisor

import (
	"os"
	"os/signal"
	"syscall"

	"claude-leash/internal/proc"
)

// catch leaves ignored signals alone, so that claude inherits them as ignored.
func catch(into chan<- os.Signal, signals ...syscall.Signal) {
	for _, sig := range signals {
		if !proc.Ignored(sig) {
			signal.Notify(into, sig)
		}
	}
}

// forwarded lists the signals that the front passes on, apart from SIGCONT. The Go runtime needs SIGURG and SIGPROF for itself.
func forwarded() []syscall.Signal {
	return []syscall.Signal{
		syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGALRM,
		syscall.SIGWINCH, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGPIPE, syscall.SIGABRT,
		syscall.SIGVTALRM, syscall.SIGXCPU, syscall.SIGXFSZ, syscall.SIGIO, syscall.SIGTRAP, syscall.SIGSYS, syscall.SIGSEGV,
		syscall.SIGBUS, syscall.SIGFPE, syscall.SIGILL,
	}
}
