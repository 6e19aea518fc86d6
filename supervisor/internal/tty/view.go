package tty

import (
	"time"

	"golang.org/x/sys/unix"

	"claude-leash/internal/claude/tui"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
)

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
	UI        tui.UI
	Shortcuts tui.Shortcuts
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
		view.Work = lifecycle.WorkUnsent.When(typed.count > 0 && typed.last != tui.KeyEnter)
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
