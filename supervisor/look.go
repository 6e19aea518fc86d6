package supervisor

import (
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
)

// wrapperSearch is how long the registry entry is also looked for among the child's descendants.
const wrapperSearch = time.Minute

// sighting is what a look has found.
type sighting struct {
	registered proc.Info
	entry      claude.Entry
	members    []teardown.Member
	observed   lifecycle.Observation
}

// look reads the registry and the tree off the event loop, and calls then on it once the machine knows.
func (g *guardian) look(deep bool, then func(members []teardown.Member)) {
	of, started := g.child, g.wire.Started
	search := deep || time.Since(g.began) < wrapperSearch
	go func() {
		seen := g.see(of, deep, search)
		g.post(func() {
			if of.ID == g.child.ID && g.child.running {
				g.adopt(seen, started)
			} else {
				seen.observed = lifecycle.Observation{}
			}
			g.step(seen.observed)
			g.settle()
			then(seen.members)
		})
	}()
}

// see runs off the event loop, and uses only what never changes.
func (g *guardian) see(of child, deep, search bool) sighting {
	seen := sighting{registered: of.registered}
	if of.running {
		seen.registered, seen.entry = findEntry(g.config, g.tree.Inherited, of, search)
	}
	// An entry that has gone, or is torn, says nothing good.
	lost := of.registered.PID != 0 && seen.entry.PID == 0 && !g.mode.HasWire()
	seen.observed = lifecycle.Observation{
		Work:       seen.entry.Work() | lifecycle.WorkUnseen.When(lost) | lifecycle.WorkTyping.When(g.mode == lifecycle.Terminal && typing()),
		Registered: seen.entry.PID != 0,
		HasStatus:  seen.entry.Status != "",
		Stamp:      seen.entry.StatusAt,
		Deep:       deep,
	}
	if deep {
		members, work := g.tree.Scan([]proc.ID{of.ID, seen.registered.ID})
		seen.members = members
		seen.observed.Work |= work
	}
	return seen
}

func findEntry(config claude.ConfigFolder, inherited proc.Env, of child, search bool) (proc.Info, claude.Entry) {
	claudes := of.claudes()
	if entry, found := config.EntryOf(claudes[len(claudes)-1].ID); found {
		return claudes[len(claudes)-1], entry
	}
	if search && of.registered.PID == 0 {
		for _, below := range proc.Descendants(of.Info) {
			if entry, found := config.EntryOf(below.ID); found && below.Group == of.PID && !startedByClaude(below, inherited) {
				return below, entry
			}
		}
	}
	return of.registered, claude.Entry{}
}

// startedByClaude tells a claude that serves as an MCP server from one that a wrapper script runs.
func startedByClaude(process proc.Info, inherited proc.Env) bool {
	env, _ := proc.Environ(process.PID)
	own, _ := claude.StarterOf(env)
	leashs, _ := claude.StarterOf(inherited)
	return own.Session != leashs.Session
}

// adopt takes what a look found about the current child. started is whether it had spoken before the look.
func (g *guardian) adopt(seen sighting, started bool) {
	if seen.entry.PID == 0 {
		return
	}
	if seen.registered.ID != g.child.registered.ID && seen.registered.ID != g.child.ID {
		g.introduce(seen.registered, false)
	}
	g.child.registered, g.child.entry, g.name = seen.registered, seen.entry, seen.entry.Name
	// Without a status the ID may be a passing one. Locking that is harmless, unless it is the source of a fork.
	trusted := seen.entry.Status != "" || started || g.invocation.Session() == "" && !g.invocation.Forks()
	if trusted && g.wireSession == "" {
		g.follow(seen.entry.Session)
	}
	if g.mode == lifecycle.Terminal && !g.child.watched {
		// /resume and /clear show only here. Where the file cannot be watched, the next round sees them.
		g.child.watched = true
		_ = proc.WatchFile(g.config.EntryPath(seen.entry.PID), func() { g.post(g.lookAgain) })
		g.lookAgain()
	}
}

func (g *guardian) lookAgain() { g.look(false, func([]teardown.Member) {}) }
