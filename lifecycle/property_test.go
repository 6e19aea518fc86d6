package lifecycle

import (
	"syscall"
	"testing"
	"time"

	"pgregory.net/rapid"
)

func drawWorld(t *rapid.T) *world {
	timeout := rapid.SampledFrom([]time.Duration{0, time.Second, time.Minute, time.Hour})
	policy := defaults
	policy.IdleTimeout, policy.BlankTimeout = timeout.Draw(t, "idle"), timeout.Draw(t, "blank")
	policy.TerminalIdleTimeout, policy.MaxSilence = timeout.Draw(t, "terminal"), 0
	policy.IdleAction = rapid.SampledFrom([]IdleAction{IdlePark, IdleExit}).Draw(t, "action")
	w := newWorld(policy, rapid.SampledFrom([]Mode{Editor, Stream, Terminal, Command}).Draw(t, "mode"))
	w.state = Checkpointed{Restorable: rapid.Bool().Draw(t, "restorable"), Restricted: rapid.Bool().Draw(t, "restricted")}
	return w
}

func drawWork(t *rapid.T) Work {
	return Work(1 << rapid.IntRange(0, len(workNames)-1).Draw(t, "work")).When(rapid.Bool().Draw(t, "at work"))
}

func drawSpan(t *rapid.T) time.Duration {
	return time.Duration(rapid.Int64Range(0, int64(10*time.Minute)).Draw(t, "span"))
}

func TestQuietNeverEndsWorkNorARestrictedSession(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		for range 20 {
			wireWork := drawWork(t).When(w.mode.HasWire())
			w.registry.Work = drawWork(t) & (WorkProcess | WorkTurn | WorkRemote | WorkTyping)
			w.send(Wire{Started: true, Work: wireWork, Blank: rapid.Bool().Draw(t, "blank")})
			if w.pass(drawSpan(t)); len(w.tearDowns) == 0 {
				continue
			}
			if work := wireWork | w.registry.Work; work != 0 {
				t.Fatalf("torn down during %v", work)
			}
			if w.mode.HasWire() && w.state.Restricted && w.exit != nil {
				t.Fatalf("a restricted session exited: %+v", w.exit)
			}
			return
		}
	})
}

func TestEveryCauseEndsTheRunOnceAndTheFirstReasonStands(t *testing.T) {
	causes := map[Reason]Event{
		Signal: Signalled{syscall.SIGTERM}, PeerLost: Lost{PeerLost}, Hangup: Lost{Hangup}, LeashKilled: Lost{LeashKilled},
		Replaced: Evicted{Replaced}, Stopped: Evicted{Stopped},
	}
	reasons := rapid.SampledFrom([]Reason{Signal, PeerLost, Hangup, LeashKilled, Replaced, Stopped})
	rapid.Check(t, func(t *rapid.T) {
		w := drawWorld(t)
		w.send(Wire{Started: true, Work: drawWork(t)})
		if w.pass(drawSpan(t)); w.exit != nil {
			return
		}
		first, parks := reasons.Draw(t, "first"), len(w.tearDowns)
		if w.send(causes[first]); first == PeerLost && w.mode == Command {
			w.clock += lastWords
			w.send(Tick{})
		}
		w.send(causes[reasons.Draw(t, "second")])
		if w.exit == nil || w.exit.Reason != first || len(w.tearDowns) != parks+1 || w.running || w.Deadline() != Never {
			t.Fatalf("after %s: phase %s, outcome %+v, %d teardowns", first, w.phase, w.exit, len(w.tearDowns)-parks)
		}
		if chosen := first == Replaced || first == Stopped; chosen && w.mode != Editor && (w.exit.Status == Status{} || !w.exit.Explain) {
			t.Fatalf("the leash's own choice probes like success: %+v", w.exit)
		}
	})
}
