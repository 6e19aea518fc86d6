package guardian

import (
	"fmt"
	"os"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

func (g *guardian) checkpoint() {
	if g.parking.checkpoints++; g.host.terminal != nil {
		g.checkpointTerminal()
	} else if !g.host.stream.Checkpoint() {
		g.queue.push(lifecycle.Checkpointed{Interrupted: true})
	}
}

// planResume reads files, and so does its work off the event loop.
func (g *guardian) planResume(snapshot claude.Snapshot) {
	around := claude.Surroundings{Config: g.config, Env: os.Environ(), Session: g.session.id, LaunchFolder: g.launchFolder}
	pid, checkpoint := g.child.Group(), g.parking.checkpoints
	go func() {
		current, _ := proc.WorkingDir(pid)
		around.WorkFolder = current.Path
		plan, err := snapshot.Plan(around)
		g.queue.post(func() {
			if checkpoint == g.parking.checkpoints && g.machine.Phase() == lifecycle.Checkpointing {
				g.checkpointed(snapshot, plan, err)
			}
		})
	}()
}

func (g *guardian) checkpointed(snapshot claude.Snapshot, plan claude.ResumePlan, obstacle error) {
	if obstacle != nil && obstacle.Error() != g.parking.obstacle {
		g.parking.obstacle = obstacle.Error()
		g.logState("cannot be parked: " + g.parking.obstacle)
	}
	g.parking.plan = plan
	checkpointed := lifecycle.Checkpointed{Restorable: obstacle == nil, Restricted: snapshot.Restricted()}
	if obstacle != nil {
		checkpointed.Obstacle = obstacle.Error()
	}
	g.queue.push(checkpointed)
}

// prepareWake searches the disk off the event loop, and only then tells the machine that the session is held.
func (g *guardian) prepareWake() {
	plan := g.parking.plan
	go func() {
		argv, env, err := plan.Command(os.Environ())
		if err == nil {
			_, err = os.Stat(plan.Folder)
		}
		g.queue.post(func() {
			g.parking.argv, g.parking.env, g.parking.unwakeable = argv, env, err
			g.queue.push(lifecycle.Granted{})
		})
	}()
}

func (g *guardian) wake() {
	if g.parking.unwakeable != nil {
		g.failWake(g.parking.unwakeable, lifecycle.StartFailed{Code: lifecycle.CodeFailure})
		return
	}
	plan := g.parking.plan
	g.spawn(g.parking.argv, g.parking.env, plan.Folder, func() {
		if g.host.terminal != nil {
			g.host.terminal.Restore()
			return
		}
		g.host.stream.Restore(plan, func(err error) {
			g.queue.post(func() { g.failWake(err, lifecycle.RestoreFailed{}) })
		})
	})
}

func (g *guardian) failWake(cause error, event lifecycle.Event) {
	g.ending.failure = fmt.Errorf("cannot wake the parked session: %w", cause)
	g.queue.push(event)
}
