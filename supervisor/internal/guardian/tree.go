package guardian

import (
	"slices"

	"claude-leash/internal/proc"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/ipc"
)

// sparedPerMessage keeps a message small enough to be sent whole.
const sparedPerMessage = 32

// updateTree tells those who read the process tree what the session is doing.
func (g *guardian) updateTree() {
	tree := g.child.Tree
	tree.Container.SetBusy(g.machine.Spawning())
	tree.Calls.Follow(g.session.id, g.host.news.Wire.Blank)
}

// shareSpared leaves out what a park has kept only until the run ends.
func (g *guardian) shareSpared(spared []teardown.Member, parking bool) {
	byReason := map[lifecycle.SpareReason][]proc.ID{}
	for _, member := range spared {
		if member.SpareReason != lifecycle.SpareLeftover || !parking || g.settings.Leftovers == lifecycle.LeftoversKeep {
			byReason[member.SpareReason] = append(byReason[member.SpareReason], member.ID)
		}
	}
	for reason, ids := range byReason {
		for some := range slices.Chunk(ids, sparedPerMessage) {
			g.conn.Send(ipc.Spared{Reason: reason, IDs: some})
		}
	}
}
