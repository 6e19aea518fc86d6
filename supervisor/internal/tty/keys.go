package tty

import (
	"bytes"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"claude-leash/internal/claude/tui"
	"claude-leash/internal/sys/proc"
)

const (
	// escapeTimeout is how long the rest of a sequence may take before its start counts as a key.
	escapeTimeout = 100 * time.Millisecond
	// maxWaiting is how much input is kept for a claude that does not read. The rest waits in the terminal.
	maxWaiting = 1 << 20
	// longestPause is how much of the user's own pause before Enter, or after Esc, is repeated.
	longestPause = 150 * time.Millisecond
	// readTimeout is how long claude may take to read one held burst before the next is written.
	readTimeout = 10 * time.Second
)

// burst is what one read of the terminal gave.
type burst struct {
	bytes []byte
	// paced keeps it apart from the burst before, for claude takes a long burst for a paste, and its Enter for a line break.
	paced bool
	pause time.Duration
}

// typed sums up the user's input so far.
type typed struct {
	// count and at leave out noise, and textAt also the keys that are no text.
	count      uint64
	at, textAt time.Time
	last       tui.Key
	shortcuts  tui.Shortcuts
}

// keyRelay copies the terminal's input to claude, and holds the keys while there is none.
type keyRelay struct {
	terminal, master, slave int
	// mayRead is false once the shell has taken the terminal, which the kernel does not enforce on another session.
	mayRead func() bool
	// onHeld is told of the first key that is held.
	onHeld func()

	mu      sync.Mutex
	changed sync.Cond
	buffer  [4 << 10]byte
	parser  inputParser
	typed   typed
	reading bool
	// holding keeps keys in held. dropsNoise is for the time in which no claude could make use of it.
	holding, dropsNoise bool
	// queue is on its way to claude. Its first burst stays in it until it has been written.
	held, queue []burst
	waiting     int
}

func (k *keyRelay) start() {
	k.changed.L = &k.mu
	go k.read()
	go k.write()
}

// update changes the relay under its lock.
func (k *keyRelay) update(change func()) {
	k.mu.Lock()
	defer k.mu.Unlock()
	change()
	k.changed.Broadcast()
}

func (k *keyRelay) read() {
	for k.mu.Lock(); ; {
		for !k.reading || k.waiting >= maxWaiting {
			k.changed.Wait()
		}
		timeout := proc.NoTimeout
		if len(k.parser.pending) > 0 {
			timeout = escapeTimeout
		}
		k.mu.Unlock()
		ready := proc.AwaitReady(k.terminal, unix.POLLIN, timeout)
		if k.mu.Lock(); ready {
			k.reading = k.reading && k.mayRead() && k.readOnce()
		} else {
			k.accept(nil)
		}
	}
}

// readOnce is false if the terminal has hung up.
func (k *keyRelay) readOnce() bool {
	n, err := proc.ReadNow(k.terminal, k.buffer[:])
	if n > 0 {
		k.accept(k.buffer[:n])
	}
	return n > 0 || err == unix.EAGAIN || err == unix.EINTR
}

// readNow returns once what waits in the terminal has reached the pty.
func (k *keyRelay) readNow() {
	k.mu.Lock()
	defer k.mu.Unlock()
	for k.readOnce(); len(k.queue) > 0; {
		k.changed.Wait()
	}
	proc.HasUnread(k.slave)
}

// accept takes a chunk of input or, if that is nil, the news that no more of a sequence has come.
func (k *keyRelay) accept(chunk []byte) {
	now, before := time.Now(), k.typed
	var keys, noise []byte
	var pause time.Duration
	take := func(piece input) {
		if piece.kind == inputNoise {
			noise = append(noise, piece.bytes...)
			return
		}
		if k.typed.count == before.count && (piece.key == tui.KeyEnter || before.last == tui.KeyEscape) {
			pause = min(now.Sub(before.at), longestPause)
		}
		if k.typed.note(piece, now); k.holding {
			keys = append(keys, piece.bytes...)
		}
	}
	if chunk == nil {
		k.parser.expire(take)
	} else {
		k.parser.feed(chunk, take)
	}
	if !k.holding {
		if len(k.queue) == 0 && len(chunk) > 0 {
			// Handing a key to the writer would delay its echo.
			n, _ := proc.WriteNow(k.master, chunk)
			chunk = chunk[n:]
		}
		// What comes while held keys are being repeated takes its turn behind them.
		k.add(&k.queue, burst{bytes.Clone(chunk), len(k.queue) > 0 && k.queue[len(k.queue)-1].paced, pause})
		return
	}
	if !k.dropsNoise {
		k.add(&k.queue, burst{bytes: noise})
	}
	if k.add(&k.held, burst{keys, true, pause}); len(keys) > 0 && len(k.held) == 1 {
		k.onHeld()
	}
}

func (t *typed) note(piece input, now time.Time) {
	t.count, t.at, t.last = t.count+1, now, piece.key
	if piece.kind == inputText {
		t.textAt = now
		t.shortcuts.NoteText()
	} else {
		t.shortcuts.Note(piece.key, now)
	}
}

func (k *keyRelay) add(to *[]burst, next burst) {
	if len(next.bytes) > 0 {
		*to, k.waiting = append(*to, next), k.waiting+len(next.bytes)
		k.changed.Broadcast()
	}
}

func (k *keyRelay) write() {
	for {
		k.mu.Lock()
		for len(k.queue) == 0 {
			k.changed.Wait()
		}
		next := k.queue[0]
		k.mu.Unlock()
		if next.paced {
			for began := time.Now(); proc.HasUnread(k.slave) && time.Since(began) < readTimeout; {
				time.Sleep(time.Millisecond)
			}
			time.Sleep(next.pause)
		}
		proc.WriteAll(k.master, next.bytes)
		k.update(func() { k.queue[0], k.queue, k.waiting = burst{}, k.queue[1:], k.waiting-len(next.bytes) })
	}
}

// hold starts to keep keys back. It fails if a key has come since there were count, or may be on its way.
func (k *keyRelay) hold(count uint64) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.holding = k.typed.count == count && k.parser.between() && k.waiting == 0 && !proc.HasUnread(k.slave)
	return k.holding
}

// pass lets new input through. The held keys stay until release.
func (k *keyRelay) pass() {
	k.update(k.stopHolding)
}

// release sends the held keys, and lets new input through.
func (k *keyRelay) release() {
	k.update(func() {
		if len(k.held) > 0 {
			k.held[0].pause = 0
		}
		k.queue, k.held = append(k.queue, k.held...), nil
		k.stopHolding()
	})
}

func (k *keyRelay) stopHolding() {
	if k.holding {
		k.add(&k.queue, burst{bytes: bytes.Clone(k.parser.pending), paced: true})
	}
	k.holding, k.dropsNoise = false, false
}

// state also says whether any key is held.
func (k *keyRelay) state() (_ typed, held bool) {
	k.mu.Lock()
	defer k.mu.Unlock()
	return k.typed, len(k.held) > 0
}
