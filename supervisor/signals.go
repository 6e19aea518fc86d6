package supervisor

import (
	"os"
	"os/signal"
	"syscall"

	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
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

// reap collects every child that has news. It is the only waiter in its process.
func reap(report func(pid int, status syscall.WaitStatus)) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED|syscall.WCONTINUED, nil)
		if pid > 0 {
			report(pid, status)
		} else if err != syscall.EINTR {
			return
		}
	}
}

func statusOf(status syscall.WaitStatus) (_ lifecycle.Status, ended bool) {
	if status.Signaled() {
		return lifecycle.Status{Signal: status.Signal()}, true
	}
	return lifecycle.Status{Code: status.ExitStatus()}, status.Exited()
}

// exitAs ends this process the way another ended. PID 1 cannot die of its own signal, and exits with its code.
func exitAs(status lifecycle.Status) {
	if status.Signal != 0 {
		// A core of the leash would overwrite claude's.
		_ = syscall.Setrlimit(syscall.RLIMIT_CORE, &syscall.Rlimit{})
		proc.Raise(status.Signal)
	}
	os.Exit(status.ShellCode())
}

// regainDescriptors lifts the limit on open files, which a teardown needs. No child is started after it.
func regainDescriptors() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < limit.Max {
		limit.Cur = limit.Max
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}
}
