package guardian

import (
	"os"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
	"claude-leash/supervisor/internal/ipc"
	"claude-leash/supervisor/relay"
)

// terminalNews gives the machine a relayed terminal in the shape of a wire: keys are activity, and held keys wake.
func (g *guardian) terminalNews() relay.News {
	keys, events := g.host.terminal.News()
	return relay.News{Wire: lifecycle.Wire{Stirs: keys, Blank: g.terminal.blank}, Events: events}
}

// observeTerminal returns the work that the terminal shows.
func (g *guardian) observeTerminal(seen child.Observation) lifecycle.Work {
	if g.host.terminal == nil {
		return g.terminal.keyboard.Work(time.UnixMilli(seen.Entry.StatusAt))
	}
	if last := g.terminal.entry; seen.HasStatus {
		changed := last.StatusAt != seen.Entry.StatusAt
		g.terminal.used = g.terminal.used || changed && last.PID == seen.Entry.PID
		if g.terminal.entry = seen.Entry; changed {
			g.conn.Send(ipc.FollowFolder{PID: seen.Entry.PID})
		}
	}
	if seen.Deep {
		g.terminal.blank = !g.terminal.used && g.child.Transcript.Summary(time.Now()).Records == 0
	}
	// Until claude has a status, a screen without the input box is no dialog.
	return g.host.terminal.View().Work &^ lifecycle.WorkDialog.When(!seen.HasStatus)
}

func (g *guardian) checkpointTerminal() {
	view, held := g.host.terminal.Hold()
	if !held {
		g.queue.push(lifecycle.Checkpointed{Interrupted: true})
		return
	}
	around := claude.Surroundings{Config: g.config, Env: os.Environ(), Session: g.session.id, LaunchFolder: g.launchFolder}
	signs := claude.TerminalSigns{UI: view.UI, Shortcuts: view.Shortcuts, Entry: g.terminal.entry, StatusChanged: g.terminal.used}
	transcript, pid, checkpoint := g.child.Transcript, g.child.Claude().PID, g.parking.checkpoints
	go func() {
		current, _ := proc.WorkingDir(pid)
		around.WorkFolder = current.Path
		plan, err := g.invocation.PlanTerminal(transcript.TerminalState(signs, around), around)
		g.queue.post(func() {
			if checkpoint == g.parking.checkpoints && g.machine.Phase() == lifecycle.Checkpointing {
				g.checkpointed(claude.Snapshot{}, plan, err)
			}
		})
	}()
}
