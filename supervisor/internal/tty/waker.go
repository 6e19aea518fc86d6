package tty

import (
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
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

// News returns how many keys there have been, and the events since the last call.
func (p *Pty) News() (keys uint64, events []lifecycle.Event) {
	typed, _ := p.keys.state()
	p.waker.mu.Lock()
	defer p.waker.mu.Unlock()
	events, p.waker.events = p.waker.events, nil
	return typed.count, events
}

// View is what the terminal tells of the session.
type View struct {
	Work      lifecycle.Work
	UI        claude.UI
	Shortcuts claude.Shortcuts
	keys      uint64
}

// View reads the screen. Only an input box that is seen to be empty counts as no work.
func (p *Pty) View() View {
	typed, held := p.keys.state()
	ui, outputAt := p.display.ui()
	view := View{UI: ui, Shortcuts: typed.shortcuts, keys: typed.count}
	switch {
	case held || time.Since(typed.at) < drawTime:
		view.Work = lifecycle.WorkTyping
	case ui.HasBox:
		view.Work = lifecycle.WorkUnsent.When(ui.Unsent || typed.shortcuts.Stashed || typed.textAt.After(outputAt))
	case p.readsLines():
		view.Work = lifecycle.WorkUnsent.When(typed.count > 0 && typed.last != claude.KeyEnter)
	default:
		view.Work = lifecycle.WorkDialog
	}
	return view
}

// readsLines is true of a program that has no UI, and leaves the editing of a line to the kernel.
func (p *Pty) readsLines() bool {
	var hadUI bool
	p.display.update(func() { hadUI = p.display.screen.hadUI })
	modes, err := unix.IoctlGetTermios(p.slave, proc.GetTermios)
	return !hadUI && err == nil && modes.Lflag&unix.ICANON != 0
}

// Hold starts to keep the keys back, and returns the screen as they left it. It fails if the session is not quiet.
func (p *Pty) Hold() (_ View, held bool) {
	view := p.View()
	if view.Work != 0 || time.Since(p.resizedAt) < drawTime || !p.keys.hold(view.keys) {
		return view, false
	}
	return view, p.waker.move(awake, holding)
}

// Deliver passes on the keys that were held for a session that has stayed awake. A wake delivers them by itself.
func (p *Pty) Deliver() {
	if p.waker.move(holding, awake) {
		p.keys.release()
	}
}

// Restore prepares for a woken claude. [Pty.News] has lifecycle.Restored once that has drawn its first frame.
func (p *Pty) Restore() {
	// The last claude may have left a reply unread.
	proc.DiscardInput(p.slave)
	p.waker.start()
}
