package guardian

import (
	"os"
	"slices"
	"syscall"
	"time"

	"claude-leash/internal/sys/sysmem"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
	"claude-leash/supervisor/internal/ipc"
)

// loop never returns: the last action exits. children carries SIGCHLD.
func (g *guardian) loop(signals, children <-chan os.Signal) {
	var first []lifecycle.Action
	g.machine, first = lifecycle.New(g.settings.Policy, g.mode)
	g.perform(first)
	g.fromFront = g.conn.Receive()
	timer := time.NewTimer(lifecycle.Never)
	for {
		g.settle()
		g.updateTree()
		timer.Reset(g.machine.Deadline() - time.Since(g.began))
		select {
		case <-g.host.changed:
		case <-timer.C:
			g.queue.push(lifecycle.Tick{})
			g.repairState()
			g.housekeep()
		case task := <-g.queue.tasks:
			g.settle()
			task()
		case <-children:
			child.Reap(g.onChildChanged)
		case sig := <-signals:
			g.queue.push(lifecycle.Signalled{Signal: sig.(syscall.Signal)})
		case message := <-g.fromFront:
			g.onMessage(message)
		}
	}
}

// settle feeds the machine the news of the wire and then the queued events, so that it never decides on an old picture.
func (g *guardian) settle() {
	for q := g.queue; ; {
		for g.readWire(); len(q.events) > 0; {
			event := q.events[0]
			q.events = q.events[1:]
			g.step(event)
		}
		if len(q.settled) == 0 {
			return
		}
		task := q.settled[0]
		q.settled = q.settled[1:]
		task()
	}
}

func (g *guardian) readWire() {
	last := g.host.news
	news := last
	if g.host.stream != nil {
		news = g.host.stream.News()
	} else if g.host.terminal != nil {
		news = g.terminalNews()
	}
	g.host.news.Wire, g.host.news.Session = news.Wire, news.Session
	if news.Wire != last.Wire {
		news.Events = slices.Insert(news.Events, 0, lifecycle.Event(news.Wire))
	}
	g.queue.events = append(news.Events, g.queue.events...)
	if news.Session != last.Session {
		g.follow(news.Session)
	}
	if news.Snapshot != nil {
		g.planResume(*news.Snapshot)
	}
}

func (g *guardian) step(event lifecycle.Event) {
	before := g.machine.Phase()
	actions := g.machine.Step(time.Since(g.began), event)
	// The other phases pass in an instant, or the start and end records tell them.
	if phase := g.machine.Phase(); phase != before && (phase == lifecycle.Parked || phase == lifecycle.Restoring || before == lifecycle.Restoring && phase == lifecycle.Running) {
		g.logState("")
	}
	if g.machine.Phase() == lifecycle.Parking && before != lifecycle.Parking {
		g.noteCause()
	}
	g.perform(actions)
}

func (g *guardian) onMessage(message ipc.Message) {
	switch message := message.(type) {
	case nil:
		g.fromFront = nil
		g.job.OnFrontDied()
		g.queue.push(lifecycle.Lost{Reason: lifecycle.LeashKilled})
	case ipc.Signal:
		g.job.OnSignal(message.Signal)
	case ipc.Unstoppable:
		g.job.OnUnstoppable()
	case ipc.Answer:
		g.session.answers <- message.Yes
	}
}

func (g *guardian) perform(actions []lifecycle.Action) {
	for _, action := range actions {
		switch action := action.(type) {
		case lifecycle.Claim:
			g.claim()
		case lifecycle.Start:
			g.start()
		case lifecycle.Wake:
			g.wake()
		case lifecycle.Forward:
			g.job.Forward(action.Signal)
		case lifecycle.Freeze:
			g.child.Freeze()
		case lifecycle.Thaw:
			g.child.Thaw()
			g.job.Resume()
		case lifecycle.Probe:
			// Reading a long transcript leaves garbage, which would otherwise stay until the next tick.
			g.probe(action.Deep, func(child.Observation) { g.housekeep() })
		case lifecycle.CheckFolder:
			g.child.CheckFolder(g.program.Path, func(checked lifecycle.FolderChecked) { g.queue.push(checked) })
		case lifecycle.Checkpoint:
			g.checkpoint()
		case lifecycle.Deliver:
			g.host.deliver()
		case lifecycle.Dismiss:
			g.host.stream.Dismiss()
		case lifecycle.AnswerPark:
			g.onParkAnswer(action)
		case lifecycle.CheckMemory:
			g.queue.push(lifecycle.MemoryChecked{Pools: sysmem.Pools()})
		case lifecycle.Relieve:
			g.relieve()
		case lifecycle.TearDown:
			g.tearDown(action)
		case lifecycle.Flush:
			g.flush(action.Patience)
		case lifecycle.Exit:
			g.exit(action.Outcome)
		}
	}
}
