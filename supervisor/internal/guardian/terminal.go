package guardian

import (
	"claude-leash/internal/claude/session"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
	"claude-leash/supervisor/internal/ipc"
	"claude-leash/supervisor/internal/stream"
	"claude-leash/supervisor/internal/terminal"
)

// terminalNews gives the machine a relayed terminal in the shape of a wire: keys are activity, and held keys wake.
func (g *guardian) terminalNews() stream.News {
	keys, events := g.host.terminal.News()
	return stream.News{Wire: lifecycle.Wire{Stirs: keys, Blank: g.terminal.blank}, Events: events}
}

// observeTerminal returns the work that the terminal shows.
func (g *guardian) observeTerminal(seen child.Observation) lifecycle.Work {
	if g.host.terminal == nil {
		return 0
	}
	if last := g.terminal.entry; seen.HasStatus {
		changed := last.StatusAt != seen.Entry.StatusAt
		g.terminal.used = g.terminal.used || changed && last.PID == seen.Entry.PID
		if g.terminal.entry = seen.Entry; changed {
			g.conn.Send(ipc.FollowFolder{PID: seen.Entry.PID})
		}
	}
	if seen.Deep {
		g.terminal.blank = !g.terminal.used && !g.child.Transcript.Used()
	}
	// Until claude has a status, a screen without the input box is no dialog.
	return g.host.terminal.View().Work &^ lifecycle.WorkDialog.When(!seen.HasStatus)
}

func (g *guardian) terminalState(view terminal.View) session.State {
	state := session.State{Mode: view.UI.PermissionMode, HasHistory: g.terminal.used, Terminal: &view.Session}
	g.terminal.entry.Report(&state)
	return state
}
