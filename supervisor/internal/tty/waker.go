package tty

import (
	"sync"
	"time"

	"claude-leash/lifecycle"
)

const (
	// drawTime is how long claude may take to show what a key has done.
	drawTime = 300 * time.Millisecond
	// dialogTime is how long a woken claude's dialog has to stand before the user gets it, and unknownTime the same for any other output.
	dialogTime  = 100 * time.Millisecond
	unknownTime = 5 * time.Second
)

// wakePhase is how far parking and waking have come.
type wakePhase int

const (
	awake wakePhase = iota
	// holding is from the checkpoint until claude is told to leave.
	holding
	parked
	// starting is from the start of the new claude until it has drawn something for the user.
	starting
	// asking is for a new claude that shows a dialog first. The held keys were not meant for that, and wait for the input box.
	asking
)

// waker takes the keys and the display through parking and waking.
type waker struct {
	keys    *keyRelay
	display *display
	changed func()

	mu     sync.Mutex
	phase  wakePhase
	events []lifecycle.Event
	// stale is true if the parked frame has been resized or written over.
	stale bool
	timer *time.Timer
}

func (w *waker) report(event lifecycle.Event) {
	w.events = append(w.events, event)
	w.changed()
}

func (w *waker) onKeyHeld() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report(lifecycle.Held{Message: lifecycle.MessagePrompt})
}

// move reports whether the phase was from, and so is to now.
func (w *waker) move(from, to wakePhase) bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.phase != from {
		return false
	}
	w.phase, w.stale = to, false
	return true
}

func (w *waker) isParked() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.phase == parked
}

func (w *waker) park() {
	w.mu.Lock()
	w.phase = parked
	w.mu.Unlock()
	w.keys.update(func() { w.keys.dropsNoise = true })
	w.display.update(func() { w.display.route, w.display.kept = routeFarewell, nil })
}

// redraw wakes a parked session, for only claude can draw its frame.
func (w *waker) redraw() {
	w.mu.Lock()
	defer w.mu.Unlock()
	if (w.phase == holding || w.phase == parked) && !w.stale {
		w.stale = true
		w.report(lifecycle.Held{Message: lifecycle.MessageOther})
	}
}

func (w *waker) start() {
	w.mu.Lock()
	stale := w.stale
	w.phase, w.stale = starting, false
	w.mu.Unlock()
	w.display.awaitFrame(stale)
}

// onOutput looks at a woken claude's frame until that has the input box.
func (w *waker) onOutput() {
	ui, _ := w.display.ui()
	w.mu.Lock()
	if w.timer != nil {
		w.timer.Stop()
	}
	if !ui.HasBox && w.phase == starting {
		delay := unknownTime
		if ui.Asks {
			delay = dialogTime
		}
		w.timer = time.AfterFunc(delay, func() { w.show(asking) })
	}
	w.mu.Unlock()
	if ui.HasBox {
		w.show(awake)
	}
}

func (w *waker) show(next wakePhase) {
	w.mu.Lock()
	before := w.phase
	if before != starting && before != asking {
		w.mu.Unlock()
		return
	}
	w.phase = next
	if before == starting {
		w.report(lifecycle.Restored{})
	}
	w.mu.Unlock()
	w.display.update(func() { w.display.watched = next == asking })
	// The keys go first, so that the replies to claude's queries are no longer dropped.
	if next == asking {
		w.keys.pass()
	} else {
		w.keys.release()
	}
	w.display.reveal()
}
