package front

import (
	"os"
	"sync/atomic"
	"syscall"

	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
)

// guardian is the front's child. If it is stopped, that may be on purpose, so it is continued only when the run has to end.
type guardian struct {
	id proc.ID
	// status is nil while it lives.
	status *lifecycle.Status
	// mustRun is true once the run has to end.
	mustRun      atomic.Bool
	watchingHost bool
}

func (g *guardian) onChange(change child.Change) {
	if change.PID != g.id.PID || g.status != nil {
		return
	}
	g.status = change.Status
	if change.StoppedBy == 0 {
		return
	}
	if g.mustRun.Load() {
		g.keepRunning()
	} else if !g.watchingHost {
		g.watchingHost = true
		go func() {
			if proc.AwaitHangup(syscall.Stdout) {
				g.keepRunning()
			}
		}()
	}
}

func (g *guardian) onSignal(sig os.Signal) {
	if sig == syscall.SIGTERM || sig == syscall.SIGHUP || sig == syscall.SIGINT || sig == syscall.SIGQUIT {
		g.keepRunning()
	}
}

func (g *guardian) keepRunning() {
	g.mustRun.Store(true)
	_ = g.id.Signal(syscall.SIGCONT)
}
