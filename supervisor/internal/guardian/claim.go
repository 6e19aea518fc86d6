package guardian

import (
	"claude-leash/lifecycle"
)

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
