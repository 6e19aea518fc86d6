package guardian

import (
	"claude-leash/internal/claude"
	"claude-leash/internal/claude/registry"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
)

func (g *guardian) onChildChanged(change child.Change) {
	switch {
	case !g.child.Apply(change):
	case change.Status != nil:
		g.job.OnExited()
		g.queue.push(lifecycle.ClaudeExited{Status: *change.Status})
	case change.StoppedBy != 0:
		g.job.OnStopped(change.StoppedBy)
	default:
		g.job.OnContinued()
	}
}

// probe tells the machine what the registry and the tree show. then, if there is one, runs once the machine knows.
func (g *guardian) probe(deep bool, then func(child.Observation)) {
	hadSpoken := g.host.news.Wire.Started
	g.child.Probe(deep, func(seen child.Observation) {
		if g.mode == lifecycle.Terminal && g.child.Running() {
			seen.Work |= g.observeTerminal(seen)
		}
		if seen.Registered {
			g.onEntry(seen.Entry, hadSpoken)
		}
		g.queue.push(seen.Observation)
		if then != nil {
			g.queue.whenSettled(func() { then(seen) })
		}
	})
}

func (g *guardian) onEntry(entry registry.Entry, hadSpoken bool) {
	g.session.name = entry.Name
	// Without a status the ID may be a passing one. Locking that is harmless, unless it is the source of a fork.
	trusted := entry.Status != "" || hadSpoken || g.invocation.Session() == "" && !g.invocation.Forks()
	if trusted && g.host.news.Session == "" {
		g.follow(entry.Session)
	}
	if g.mode == lifecycle.Terminal {
		// /resume and /clear show only in the entry.
		g.child.WatchEntry(func() { g.probe(false, nil) })
	}
}

// follow moves the lock to the session that claude has taken up.
func (g *guardian) follow(id claude.SessionID) {
	phase := g.machine.Phase()
	if id == "" || id.Is(g.session.id) || !g.invocation.HoldsSession() || phase != lifecycle.Running && phase != lifecycle.Checkpointing {
		return
	}
	g.session.setID(id)
	g.claim()
	g.logState("")
}

func (g *guardian) claim() {
	phase := g.machine.Phase()
	granted := func() { g.queue.push(lifecycle.Granted{LateID: g.session.id == "" && g.invocation.PicksSession()}) }
	if phase == lifecycle.Reclaiming {
		granted = g.prepareWake
	}
	if g.session.id == "" {
		granted()
		return
	}
	canAsk := (phase == lifecycle.Claiming || phase == lifecycle.Running && g.mode == lifecycle.Terminal) && g.job.CanAsk()
	g.session.claim(g.child.Group(), canAsk, granted)
}
