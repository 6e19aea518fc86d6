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
	plan         claude.ResumePlan
	checkpoints  int
	// obstacle is the last reason not to park that was logged.
	obstacle string
}

func (g *guardian) checkpoint() {
	if g.checkpoints++; !g.stream.Checkpoint() {
		g.step(lifecycle.Checkpointed{Interrupted: true})
	}
}

// planResume reads files, and so does its work off the event loop.
func (g *guardian) planResume(snapshot claude.Snapshot) {
	around := claude.Surroundings{Config: g.config, Env: os.Environ(), Session: g.session, LaunchFolder: g.launchFolder}
	pid, checkpoint := g.child.PID, g.checkpoints
	go func() {
		current, _ := proc.WorkingDir(pid)
		around.WorkFolder = current.Path
		plan, err := snapshot.Plan(around)
		g.post(func() {
			if checkpoint == g.checkpoints && g.machine.Phase() == lifecycle.Checkpointing {
				g.checkpointed(snapshot, plan, err)
			}
		})
	}()
}

func (g *guardian) checkpointed(snapshot claude.Snapshot, plan claude.ResumePlan, obstacle error) {
	if obstacle != nil && obstacle.Error() != g.obstacle {
		g.obstacle = obstacle.Error()
		g.logState("cannot be parked: " + g.obstacle)
	}
	g.plan = plan
	g.step(lifecycle.Checkpointed{Restorable: obstacle == nil, Restricted: snapshot.Restricted()})
}

func (g *guardian) wake() {
	argv, err := g.plan.Argv()
	if err == nil {
		_, err = os.Stat(g.plan.Folder)
	}
	if err != nil {
		g.trouble = fmt.Errorf("cannot wake the parked session: %w", err)
		g.step(lifecycle.StartFailed{Code: lifecycle.CodeFailure})
		return
	}
	g.spawn(argv, g.plan.Folder, func() {
		g.stream.Restore(g.plan, func(err error) {
			g.post(func() {
				g.trouble = fmt.Errorf("cannot wake the parked session: %w", err)
				g.step(lifecycle.RestoreFailed{})
			})
		})
	})
}
