package guardian

import (
	"golang.org/x/sys/unix"
	"golang.org/x/term"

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
	canAsk := phase == lifecycle.Claiming && g.job.InForeground() && term.IsTerminal(unix.Stdin) && term.IsTerminal(unix.Stderr)
	g.session.claim(g.child.Group(), canAsk, granted)
}
