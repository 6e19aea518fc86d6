package tty

import (
	"os"
	"strconv"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
)

const (
	// maxKept is how much output is kept back from the terminal.
	maxKept = 256 << 10
	// lastChunks is more than a pty holds. A spared process may go on writing for ever.
	lastChunks = 64
)

// outputRoute is where claude's output goes.
type outputRoute int

const (
	routeShown outputRoute = iota
	// routeFarewell keeps what a parking claude prints as it leaves, in case the run ends before a wake.
	routeFarewell
	// routeFirstFrame keeps a woken claude's output until it can replace the old frame in one piece.
	routeFirstFrame
	routeDropped
)

// display copies claude's output to the terminal, and follows what that shows.
type display struct {
	terminal, master *os.File
	terminalFD       int
	// onOutput is called after each chunk for as long as watched is true.
	onOutput func()

	// writing keeps the output in order. It is held while the terminal blocks, so the event loop never takes it.
	writing sync.Mutex
	buffer  [4 << 10]byte

	mu      sync.Mutex
	screen  screen
	route   outputRoute
	watched bool
	// outputAt is when claude last wrote.
	outputAt time.Time
	// kept is the output that has not been shown. While the old frame stands, farewell ends it and erase replaces it.
	kept, farewell []byte
	erase          string
}

func (d *display) pump() {
	raw, _ := d.master.SyscallConn()
	_ = raw.Read(func(fd uintptr) (done bool) {
		for d.copyChunk(int(fd)) {
		}
		return false
	})
}

// drain copies what claude has written so far.
func (d *display) drain() {
	raw, _ := d.master.SyscallConn()
	_ = raw.Control(func(fd uintptr) {
		for chunk := 0; chunk < lastChunks && d.copyChunk(int(fd)); chunk++ {
		}
	})
}

func (d *display) copyChunk(master int) (more bool) {
	d.writing.Lock()
	n, err := proc.ReadNow(master, d.buffer[:])
	if n <= 0 {
		d.writing.Unlock()
		return err == unix.EINTR
	}
	chunk := d.buffer[:n]
	d.mu.Lock()
	route, watched := d.route, d.watched
	d.mu.Unlock()
	if route == routeShown {
		if written, _ := proc.WriteNow(d.terminalFD, chunk); written < n {
			_, _ = d.terminal.Write(chunk[written:])
		}
	}
	d.mu.Lock()
	if route == routeShown || route == routeFirstFrame {
		d.screen.write(chunk)
	}
	if route == routeFirstFrame || route == routeFarewell && len(d.kept) < maxKept {
		d.kept = append(d.kept, chunk...)
	}
	full := route == routeFirstFrame && len(d.kept) >= maxKept
	d.outputAt = time.Now()
	d.mu.Unlock()
	d.writing.Unlock()
	if full {
		d.reveal()
	}
	if watched {
		d.onOutput()
	}
	return true
}

func (d *display) update(change func()) {
	d.mu.Lock()
	defer d.mu.Unlock()
	change()
}

func (d *display) ui() (_ claude.UI, outputAt time.Time) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.screen.frame().UI(), d.outputAt
}

func (d *display) resize(size *unix.Winsize) {
	d.update(func() { d.screen.resize(int(size.Row), int(size.Col)) })
}

// reset undoes the modes that the terminal has got from claude.
func (d *display) reset() string {
	switch {
	case d.screen.alternate:
		return claude.ModesReset + claude.LeaveAlternateScreen
	case d.screen.bracketedPaste:
		return claude.ModesReset
	}
	return ""
}

// parked follows the end of a claude whose frame stays. clean is false if it had no chance to say farewell.
func (d *display) parked(clean bool) {
	d.update(func() {
		switch {
		case d.farewell != nil:
		case clean && len(d.kept) > 0 && len(d.kept) < maxKept:
			d.farewell = d.kept
		default:
			d.farewell = []byte(d.reset())
		}
		d.kept = nil
	})
}

// awaitFrame starts a blank screen for a woken claude. A terminal that has been resized has moved the old frame's rows.
func (d *display) awaitFrame(resized bool) {
	d.update(func() {
		switch d.erase = d.reset(); {
		case d.screen.alternate:
		case resized:
			d.erase += "\x1b[H\x1b[J"
		case d.screen.row > d.screen.uiTop:
			d.erase += "\r\x1b[" + strconv.Itoa(d.screen.row-d.screen.uiTop) + "A\x1b[J"
		}
		old := d.screen
		d.screen, d.route, d.kept, d.watched = screen{}, routeFirstFrame, nil, true
		d.screen.resize(len(old.rows), old.width)
	})
}

// reveal puts a woken claude's output in place of the old frame.
func (d *display) reveal() {
	d.writing.Lock()
	defer d.writing.Unlock()
	var output []byte
	d.update(func() {
		if d.route == routeFirstFrame {
			output = append([]byte(d.erase), d.kept...)
			d.route, d.kept, d.farewell = routeShown, nil, nil
		}
	})
	_, _ = d.terminal.Write(output)
}

// lastOutput ends the copying, and returns what leaves the terminal as claude would have.
func (d *display) lastOutput() (output []byte) {
	d.update(func() {
		switch d.route {
		case routeShown:
			output = []byte(d.reset())
		case routeFarewell:
			if output = d.farewell; output == nil {
				output = []byte(d.reset())
			}
		case routeFirstFrame:
			// The output holds the error of a claude that could not start.
			output = append(append(d.farewell, d.kept...), d.reset()...)
		}
		d.route = routeDropped
	})
	return withoutQueries(output)
}

// abandon is lastOutput for a terminal that the shell has already taken. It draws nothing, because that would cover the prompt.
func (d *display) abandon() (output []byte) {
	d.update(func() {
		switch d.route {
		case routeShown, routeFarewell:
			output = []byte(d.reset())
		case routeFirstFrame:
			output = []byte(claude.ScreenReset)
		}
		d.route = routeDropped
	})
	return output
}
