package text

import (
	"syscall"
	"time"

	"claude-leash/internal/bounded"
)

// Notice writes one line of the leash's own to stderr. A stderr that is full or gone neither holds up the leash nor kills it.
func Notice(line string) {
	bounded.Run(time.Second, func() { _, _ = syscall.Write(syscall.Stderr, []byte("claude-leash: "+Printable(line)+"\n")) })
}
