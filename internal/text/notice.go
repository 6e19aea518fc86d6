package text

import (
	"syscall"
	"time"
)

// Notice writes one line of the leash's own to stderr. A stderr that is full or gone neither holds up the leash nor kills it.
func Notice(line string) {
	written := make(chan struct{})
	go func() {
		defer close(written)
		_, _ = syscall.Write(syscall.Stderr, []byte("claude-leash: "+Printable(line)+"\n"))
	}()
	select {
	case <-written:
	case <-time.After(time.Second):
	}
}
