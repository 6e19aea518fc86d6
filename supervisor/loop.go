package supervisor

import (
	"os"
	"syscall"
	"time"

	"claude-leash/internal/contain"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
)

func (g *guardian) loop(signals, children <-chan os.Signal) {
	var first []lifecycle.Action
	g.machine, first = lifecycle.New(g.settings.Policy, g.mode)
	g.performAll(first)
	g.notes = g.link.receive()
	timer := time.NewTimer(lifecycle.Never)
	for {
		g.settle()
		if tracker, samples := g.tree.Container.(*contain.Tracker); samples {
			tracker.SetBusy(g.machine.Spawning())
		}
		timer.Reset(g.machine.Deadline() - time.Since(g.began))
		select {
		case <-g.wireChanged:
		case <-timer.C:
			g.step(lifecycle.Tick{})
			g.housekeeping()
		case task := <-g.tasks:
			g.settle()
			task()
		case <-children:
			reap(g.onChildChanged)
		case sig := <-signals:
			g.step(lifecycle.Signalled{Signal: sig.(syscall.Signal)})
		case next, open := <-g.notes:
			g.onNote(next, open)
		}
	}
}

// step queues an event for the machine.
func (g *guardian) step(event lifecycle.Event) { g.pending = append(g.pending, event) }

// settle feeds the machine the news of the wire and then the queued events, so that it never decides on an old picture.
func (g *guardian) settle() {
	for g.readWire(); len(g.pending) > 0; {
		event := g.pending[0]
		g.pending = g.pending[1:]
		before := g.machine.Phase()
		actions := g.machine.Step(time.Since(g.began), event)
		g.logPhase(before)
		g.performAll(actions)
	}
}

func (g *guardian) readWire() {
	if g.stream == nil {
		return
	}
	news := g.stream.News()
	var events []lifecycle.Event
	if news.Wire != g.wire {
		g.wire, events = news.Wire, append(events, news.Wire)
	}
	g.pending = append(append(events, news.Events...), g.pending...)
	if news.Session != g.wireSession {
		g.wireSession = news.Session
		g.follow(news.Session)
	}
	if news.Snapshot != nil {
		g.planResume(*news.Snapshot)
	}
}

// post has the event loop run task. It is for other goroutines.
func (g *guardian) post(task func()) { g.tasks <- task }

func (g *guardian) postEvent(event lifecycle.Event) { g.post(func() { g.step(event) }) }

func (g *guardian) onNote(next note, open bool) {
	switch {
	case !open:
		g.notes = nil
		g.onFrontDied()
	case next.Kind == noteSignal:
		g.onSignal(syscall.Signal(next.Signal))
	case next.Kind == noteUnstoppable:
		g.onUnstoppable()
	case next.Kind == noteAnswer:
		g.answers <- next.Yes
	}
}

func (g *guardian) performAll(actions []lifecycle.Action) {
	for _, action := range actions {
		g.perform(action)
	}
}

func (g *guardian) perform(action lifecycle.Action) {
	switch action := action.(type) {
	case lifecycle.Claim:
		g.claim()
	case lifecycle.Start:
		g.start()
	case lifecycle.Wake:
		g.wake()
	case lifecycle.Forward:
		g.forward(action.Signal)
	case lifecycle.Freeze:
		g.child.frozen = true
		g.signalGroup(syscall.SIGSTOP)
	case lifecycle.Thaw:
		g.child.frozen = false
		g.resume()
	case lifecycle.Probe:
		g.look(action.Deep, func([]teardown.Member) {})
	case lifecycle.CheckFolder:
		g.checkFolder()
	case lifecycle.Checkpoint:
		g.checkpoint()
	case lifecycle.Deliver:
		g.stream.Deliver()
	case lifecycle.Dismiss:
		g.stream.Dismiss()
	case lifecycle.TearDown:
		g.tearDown(action)
	case lifecycle.Flush:
		g.flush(action.Patience)
	case lifecycle.Exit:
		g.exit(action.Outcome)
	}
}
