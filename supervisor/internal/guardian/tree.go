package guardian

import (
	"slices"

	"claude-leash/internal/proctree"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
	"claude-leash/internal/sys/sysmem"
	"claude-leash/lifecycle/ownership"
	"claude-leash/supervisor/internal/ipc"
)

// sparedPerMessage keeps a message small enough to be sent whole.
const sparedPerMessage = 32

// updateTree tells those who read the process tree what the session is doing.
func (g *guardian) updateTree() {
	tree := g.child.Tree
	tree.Container.SetBusy(g.machine.Spawning())
	tree.Calls.Follow(g.session.id, g.host.news.Wire.Blank)
	g.monitor.Update(g.child.Claudes(), g.machine.Activity())
}

func (g *guardian) startMonitor(tree *proctree.Tree) {
	g.monitor = proctree.NewMonitor(tree, sysmem.Total, func(kill proctree.Kill) {
		summary := state.Record{Event: state.EventDeadServer, PID: kill.Main.PID, Program: kill.Main.Name, Processes: kill.Processes, Memory: kill.Memory}
		if kill.Limit != 0 {
			summary.Event, summary.Limit = state.EventRunaway, kill.Limit
		}
		g.queue.post(func() { g.records.write(append(state.Records(kill.Result), summary)...) })
	})
}

// shareSpared leaves out what a park has kept only until the run ends.
func (g *guardian) shareSpared(spared []proctree.Member, parking bool) {
	byReason := map[ownership.SpareReason][]proc.ID{}
	for _, member := range spared {
		if member.SpareReason.Lasts() || !parking {
			byReason[member.SpareReason] = append(byReason[member.SpareReason], member.ID)
		}
	}
	for reason, ids := range byReason {
		for some := range slices.Chunk(ids, sparedPerMessage) {
			g.conn.Send(ipc.Spared{Reason: reason, IDs: some})
		}
	}
}
