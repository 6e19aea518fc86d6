package supervisor

import (
	"os"
	"os/signal"
	"slices"
	"syscall"

	"claude-leash/internal/proc"
)

// The front's side of job control. The guardian's is in jobcontrol.go.

// suspend stops the front as claude has been stopped. One signal serves the whole group,
// or the shell could continue the rest before the front had stopped.
func (f *front) suspend(sig syscall.Signal, wholeGroup bool, continuesHeard int32) {
	if sig != syscall.SIGSTOP && (proc.Ignored(sig) || orphaned(syscall.Getpgrp())) {
		f.link.send(noteFields{Kind: noteUnstoppable})
		return
	}
	// A shell that watches only a script around the leash may have continued the job already.
	for len(f.signals) > 0 {
		f.pass(<-f.signals)
	}
	if f.continues != continuesHeard {
		return
	}
	if sig != syscall.SIGSTOP {
		f.stoppedBy = sig
		proc.DefaultAction(sig)
	}
	target := os.Getpid()
	if wholeGroup {
		target = 0
	}
	_ = syscall.Kill(target, sig)
}

func (f *front) pass(sig os.Signal) {
	if sig == syscall.SIGCONT {
		f.continues++
		if f.stoppedBy != 0 {
			signal.Notify(f.signals, f.stoppedBy)
			f.stoppedBy = 0
		}
	}
	f.link.send(noteFields{Kind: noteSignal, Signal: int32(sig.(syscall.Signal))})
}

// orphaned reports whether no shell could continue the group. The kernel then discards the signals of job control.
func orphaned(group int) bool {
	table, _ := proc.Table()
	return !slices.ContainsFunc(table, func(member proc.Info) bool {
		if member.Group != group || member.Zombie {
			return false
		}
		parent, err := proc.Stat(member.Parent)
		return err == nil && parent.Group != group && parent.Session == member.Session
	})
}
