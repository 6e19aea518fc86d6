package guardian

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/internal/claude"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/stream"
	"claude-leash/supervisor/internal/terminal"
)

// streams stands between the host's stdin and stdout and claude's.
type streams interface {
	// Attach returns the streams for a new claude, or nil for one that it inherits. The caller closes them.
	Attach() (stdin, stdout *os.File, err error)
	// Drain prepares for claude's end, and Detach takes its last output.
	Drain(parking bool)
	Detach()
	Flush(timeout time.Duration)
}

// inherited is for a claude that uses the host's own streams.
type inherited struct{}

func (inherited) Attach() (stdin, stdout *os.File, err error) { return nil, nil, nil }
func (inherited) Drain(bool)                                  {}
func (inherited) Detach()                                     {}
func (inherited) Flush(time.Duration)                         {}

// host is the run's connection to the program that started it.
type host struct {
	streams
	// onPty is true if claude's streams are a terminal of the leash's own.
	onPty bool

	// terminal is nil unless the user's terminal is relayed.
	terminal *terminal.Pty
	// stream is nil outside stream mode. changed wakes the event loop to fetch its news, and news is the last.
	stream  *stream.Stream
	changed chan struct{}
	news    stream.News
}

// relayTerminal puts a pty between the user's terminal and claude, where that can be done.
func (h *host) relayTerminal(front proc.Info, config claude.ConfigFolder) (err error) {
	if h.terminal, err = terminal.Open(front, config, h.wakeLoop); h.terminal != nil {
		h.streams = h.terminal
	}
	return err
}

// deliver passes on the messages or the keys that have been held.
func (h *host) deliver() {
	if h.terminal != nil {
		h.terminal.Release()
	} else {
		h.stream.Deliver()
	}
}

func (h *host) wakeLoop() {
	select {
	case h.changed <- struct{}{}:
	default:
	}
}

func fileType(fd int) uint32 {
	var stat unix.Stat_t
	_ = unix.Fstat(fd, &stat)
	return uint32(stat.Mode) & unix.S_IFMT
}

// watchHost waits for the loss of stdout's other end and, in an editor run, of the front's parent.
func watchHost(front proc.ID, mode lifecycle.Mode, events *queue) {
	awaitHangup := func(reason lifecycle.Reason) {
		if proc.AwaitHangup(unix.Stdout) {
			events.postEvent(lifecycle.Lost{Reason: reason})
		}
	}
	if kind := fileType(unix.Stdout); kind == unix.S_IFIFO || kind == unix.S_IFSOCK {
		go awaitHangup(lifecycle.PeerLost)
	} else if term.IsTerminal(unix.Stdout) {
		go awaitHangup(lifecycle.Hangup)
	}
	if mode != lifecycle.Editor {
		return
	}
	if above := proc.Ancestors(front.PID); len(above) > 0 {
		go func() {
			above[0].AwaitExit()
			events.postEvent(lifecycle.Lost{Reason: lifecycle.PeerLost})
		}()
	}
}
