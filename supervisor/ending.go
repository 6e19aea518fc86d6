package supervisor

import (
	"os"
	"syscall"
	"time"

	"claude-leash/internal/proc"
	"claude-leash/internal/state"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
)

const (
	nudgeInterval = 20 * time.Millisecond
	nudges        = 100
)

// ending is what the guardian has to say when the run is over.
type ending struct {
	// trouble is why the run could not start, or go on.
	trouble error
	last    teardown.Result
	// released is true once the last teardown is over; waiters want to know when.
	released bool
	waiters  []func(teardown.Result)
}

func (g *guardian) tearDown(plan lifecycle.TearDown) {
	parking := g.machine.Phase() == lifecycle.Parking
	g.abandonClaim()
	g.child.leaving, g.child.frozen = true, false
	if g.streams != nil {
		g.streams.Drain(parking)
	}
	if !parking {
		proc.RegainDescriptors()
	}
	of := g.child
	go func() {
		if of.running && of.registered.PID == 0 {
			of.registered, _ = findEntry(g.config, g.tree.Inherited, of, true)
		}
		result := g.tree.End(of.claudes(), plan)
		// A claim may be in the middle of ending a rival.
		g.claims.Wait()
		if g.streams != nil {
			g.streams.Detach()
		}
		g.post(func() { g.tornDown(plan, result) })
	}()
}

func (g *guardian) tornDown(plan lifecycle.TearDown, result teardown.Result) {
	reap(g.onChildChanged)
	if result.Incomplete {
		// Claude can be killed without reading anything. Its group may have spared members, and is left to the front.
		g.forward(syscall.SIGKILL)
		g.link.send(noteFields{Kind: noteUnfinished, Yes: plan.KeepLeftovers})
	}
	g.terminal.takeBack(g.child.status.Signal != 0 || g.terminal.leftRaw())
	g.last, g.child, g.stoppedBy = result, child{}, 0
	records := state.Records(result)
	if g.machine.Phase() == lifecycle.Parking {
		records = append(records, state.Record{Event: state.EventState, State: lifecycle.Parking, Processes: result.Processes, Memory: result.Memory})
	}
	if len(records) > 0 {
		g.write(records...)
	}
	g.step(lifecycle.TornDown{})
}

func (g *guardian) whenTornDown(tell func(teardown.Result)) {
	if g.released {
		tell(g.last)
	} else {
		g.waiters = append(g.waiters, tell)
	}
}

func (g *guardian) flush(timeout time.Duration) {
	// If the front has to finish the teardown, the lock lasts until it has.
	if !g.last.Incomplete {
		g.lock.Release()
		g.lock = nil
	}
	for _, tell := range g.waiters {
		tell(g.last)
	}
	g.released, g.waiters = true, nil
	if g.streams == nil {
		g.step(lifecycle.Flushed{})
		return
	}
	go func() {
		if g.mode == lifecycle.Editor {
			g.stream.Seal()
		}
		g.streams.Flush(timeout)
		g.postEvent(lifecycle.Flushed{})
	}()
}

func (g *guardian) exit(outcome lifecycle.Outcome) {
	code := outcome.Status.ShellCode()
	g.write(state.Record{Event: state.EventEnd, PID: g.front.PID, Reason: outcome.Reason, Status: &code, Processes: g.last.Processes, Memory: g.last.Memory})
	if outcome.Explain {
		say(g.explain(outcome))
	} else if line := describeLeftovers(g.last, g.settings.Leftovers); line != "" {
		say(line)
	}
	if g.server != nil {
		g.server.Close()
	}
	g.link.send(noteFields{Kind: noteExit, Code: int32(outcome.Status.Code), Signal: int32(outcome.Status.Signal)})
	g.awaitGoodbye()
	os.Exit(0)
}

// awaitGoodbye wakes a front that is stopped, or about to stop, for it would never exit.
func (g *guardian) awaitGoodbye() {
	for nudge := 0; nudge < nudges && g.notes != nil; {
		select {
		case next, open := <-g.notes:
			if !open || next.Kind == noteGoodbye {
				return
			}
		case <-time.After(nudgeInterval):
			_ = g.front.Signal(syscall.SIGCONT)
			nudge++
		}
	}
}
