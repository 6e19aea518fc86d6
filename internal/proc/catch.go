package proc

import (
	"os"
	"os/signal"
	"syscall"
)

// Catch is signal.Notify that leaves ignored signals alone, so that claude inherits them as ignored.
func Catch(into chan<- os.Signal, signals ...syscall.Signal) {
	for _, sig := range signals {
		if !Ignored(sig) {
			signal.Notify(into, sig)
		}
	}
}
