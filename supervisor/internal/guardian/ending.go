package guardian

import (
	"cmp"
	"os"
	"syscall"
	"time"

	"claude-leash/internal/proctree"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
	"claude-leash/supervisor/internal/ipc"
)

const (
	goodbyeInterval = 20 * time.Millisecond
	goodbyeAttempts = 100
)

func (g *guardian) tearDown(plan lifecycle.TearDown) {
	parking := g.machine.Phase() == lifecycle.Parking
	g.session.cancelClaim()
	g.host.Drain(parking)
	if !parking {
		proc.RegainDescriptors()
	}
	stopped, kept := g.child.Stop(plan), g.parking.transcript
	go func() {
		result := <-stopped
		// A claim may be in the middle of ending another holder.
		g.session.claims.Wait()
		g.monitor.Wait()
		g.host.Detach()
		if parking {
			kept.ResetTime()
		}
		g.queue.post(func() { g.tornDown(plan, parking, result) })
	}()
}

func (g *guardian) tornDown(plan lifecycle.TearDown, parking bool, result proctree.Result) {
	child.Reap(g.onChildChanged)
	g.shareSpared(result.Spared, parking)
	if result.Incomplete {
		// Claude can be killed without reading anything. Its group may have spared members, and is left to the last teardown.
		g.child.Signal(syscall.SIGKILL)
		if !parking {
			g.conn.Send(ipc.Unfinished{Plan: plan})
		}
	}
	g.job.Finish(g.child.Status())
	g.setChild(g.child.Next())
	g.ending.last, g.session.guarded = result, proc.ID{}
	records := state.Records(result)
	if g.machine.Phase() == lifecycle.Parking {
		records = append(records, state.Record{Event: state.EventState, State: lifecycle.Parking, Demand: g.early.parkedFor, Processes: result.Processes, Memory: result.Memory})
	}
	if len(records) > 0 {
		g.records.write(records...)
	}
	g.queue.push(lifecycle.TornDown{Remains: result.Incomplete || result.KeptLeftovers()})
}

func (g *guardian) flush(timeout time.Duration) {
	// If the front has to finish the teardown, the lock lasts until it has.
	if !g.ending.last.Incomplete {
		g.session.release()
	}
	for _, tell := range g.ending.waiters {
		tell()
	}
	g.ending.released, g.ending.waiters = true, nil
	go func() {
		if g.mode == lifecycle.Editor {
			g.host.stream.Seal()
		}
		g.host.Flush(timeout)
		g.queue.postEvent(lifecycle.Flushed{})
	}()
}

func (g *guardian) exit(outcome lifecycle.Outcome) {
	code, last := outcome.Status.ShellCode(), g.ending.last
	g.records.write(state.Record{Event: state.EventEnd, PID: g.front.PID, Reason: outcome.Reason, Status: &code, Processes: last.Processes, Memory: last.Memory})
	var explanation string
	if outcome.Explain {
		explanation = g.explain(outcome, g.session.id, g.child.Folder(), cmp.Or(g.session.refusal, g.ending.failure))
	}
	if line := last.Notice(g.mode, explanation); line != "" {
		text.Notice(line)
	}
	g.records.close()
	mayBeTyping := g.host.terminal != nil && g.host.terminal.ShowUndelivered(outcome.Reason)
	g.conn.Send(ipc.Exit{Status: outcome.Status, AwaitDismissal: mayBeTyping})
	g.awaitGoodbye()
	os.Exit(0)
}

// awaitGoodbye continues a front that is stopped, or about to stop, for it would never exit.
func (g *guardian) awaitGoodbye() {
	for attempt := 0; attempt < goodbyeAttempts && g.fromFront != nil; {
		select {
		case message, open := <-g.fromFront:
			if !open || message == (ipc.Goodbye{}) {
				return
			}
		case <-time.After(goodbyeInterval):
			_ = g.front.Signal(syscall.SIGCONT)
			attempt++
		}
	}
}
