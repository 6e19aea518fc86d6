package supervisor

import (
	"os"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/relay"
)

// streams stands between the host's stdin and stdout and claude's.
type streams interface {
	Attach() (stdin, stdout *os.File, err error)
	Drain(parking bool)
	Detach()
	Flush(timeout time.Duration)
}

func fileType(fd int) uint32 {
	var stat unix.Stat_t
	_ = unix.Fstat(fd, &stat)
	return uint32(stat.Mode) & unix.S_IFMT
}

func (g *guardian) connectStreams() {
	readerGone := func() { go g.postEvent(lifecycle.Lost{Reason: lifecycle.PeerLost}) }
	switch {
	case g.mode.HasWire():
		changed := func() {
			select {
			case g.wireChanged <- struct{}{}:
			default:
			}
		}
		g.stream = relay.NewStream(claude.NewConversation(g.invocation, g.mode, time.Now), changed, readerGone)
		g.streams = g.stream
	case g.settings.Pty && !term.IsTerminal(unix.Stdin) && !term.IsTerminal(unix.Stdout):
		// With -p, claude reads no input from a terminal, so a piped prompt would be lost.
		g.streams = relay.NewPty(!g.invocation.Prints() || fileType(unix.Stdin) == unix.S_IFCHR, readerGone)
	}
}

// watchHost waits for the loss of stdout's other end and, in an editor run, of the parent.
func (g *guardian) watchHost() {
	awaitHangup := func(reason lifecycle.Reason) {
		if proc.AwaitHangup(unix.Stdout) {
			g.postEvent(lifecycle.Lost{Reason: reason})
		}
	}
	if kind := fileType(unix.Stdout); kind == unix.S_IFIFO || kind == unix.S_IFSOCK {
		go awaitHangup(lifecycle.PeerLost)
	} else if term.IsTerminal(unix.Stdout) {
		go awaitHangup(lifecycle.Hangup)
	}
	if g.mode != lifecycle.Editor {
		return
	}
	if above := proc.Ancestors(g.front.PID); len(above) > 0 {
		go func() {
			above[0].AwaitExit()
			g.postEvent(lifecycle.Lost{Reason: lifecycle.PeerLost})
		}()
	}
}
