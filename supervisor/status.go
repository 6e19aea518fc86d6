package supervisor

import (
	"os"
	"syscall"

	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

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
