package supervisor

import (
	"fmt"
	"os"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

// parked is what it takes to start claude again.
type parked struct {
	launchFolder string
	workFolder   proc.Folder
	revival      claude.Revival
	surveys      int
	// obstacle is the last reason not to park that was logged.
	obstacle string
}

func (g *guardian) survey() {
	if g.surveys++; !g.stream.Survey() {
		g.step(lifecycle.Surveyed{Interrupted: true})
	}
}

// planRevival reads files, and so does its work off the event loop.
func (g *guardian) planRevival(snapshot claude.Snapshot) {
	around := claude.Surroundings{Config: g.config, Env: os.Environ(), Session: g.session, LaunchFolder: g.launchFolder}
	pid, survey := g.child.PID, g.surveys
	go func() {
		current, _ := proc.WorkingDir(pid)
		around.WorkFolder = current.Path
		revival, err := snapshot.Plan(around)
		g.post(func() {
			if survey == g.surveys && g.machine.Phase() == lifecycle.Surveying {
				g.surveyed(snapshot, revival, err)
			}
		})
	}()
}

func (g *guardian) surveyed(snapshot claude.Snapshot, revival claude.Revival, obstacle error) {
	if obstacle != nil && obstacle.Error() != g.obstacle {
		g.obstacle = obstacle.Error()
		g.logState("cannot be parked: " + g.obstacle)
	}
	g.revival = revival
	g.step(lifecycle.Surveyed{Restorable: obstacle == nil, Restricted: snapshot.Restricted()})
}

func (g *guardian) wake() {
	argv, err := g.revival.Argv()
	if err == nil {
		_, err = os.Stat(g.revival.Folder)
	}
	if err != nil {
		g.trouble = fmt.Errorf("cannot wake the parked session: %w", err)
		g.step(lifecycle.StartFailed{Code: lifecycle.CodeFailure})
		return
	}
	g.spawn(argv, g.revival.Folder, func() {
		g.stream.Restore(g.revival, func(err error) {
			g.post(func() {
				g.trouble = fmt.Errorf("cannot wake the parked session: %w", err)
				g.step(lifecycle.RestoreFailed{})
			})
		})
	})
}
