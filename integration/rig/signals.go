package rig

import (
	"os"
	"os/signal"
	"syscall"

	"claude-leash/internal/sys/proc"
)

// keepIgnoredSignalsFromChildren makes the tests behave the same under nohup and in a script's background.
// A child inherits an ignored signal, but gets the default action for a caught one.
func keepIgnoredSignalsFromChildren() {
	unread := make(chan os.Signal, 1)
	// The Go runtime catches all the others by itself.
	for _, sig := range []syscall.Signal{syscall.SIGHUP, syscall.SIGINT, syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT} {
		if proc.Ignored(sig) {
			signal.Notify(unread, sig)
		}
	}
}
