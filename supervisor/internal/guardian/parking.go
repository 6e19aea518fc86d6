package guardian

import (
	"fmt"
	"os"

	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

func (g *guardian) checkpoint() {
	g.parking.checkpoints++
	var begun bool
	if g.host.terminal == nil {
		begun = g.host.stream.Checkpoint()
	} else if view, held := g.host.terminal.Hold(); held {
		begun = true
		g.planResume(false, g.terminalPlanner(view))
	}
	if !begun {
		g.queue.push(lifecycle.Checkpointed{Interrupted: true})
	}
}

// planResume calls plan off the event loop, because that reads files.
func (g *guardian) planResume(restricted bool, plan func(claude.Surroundings) (claude.ResumePlan, error)) {
	surroundings, checkpoint := g.surroundings(), g.parking.checkpoints
	go func() {
		planned, err := plan(surroundings())
		g.queue.post(func() {
			if checkpoint == g.parking.checkpoints && g.machine.Phase() == lifecycle.Checkpointing {
				g.checkpointed(restricted, planned, err)
			}
		})
	}()
}

// surroundings returns a reading that can block, for use off the event loop.
func (g *guardian) surroundings() func() claude.Surroundings {
	around := claude.Surroundings{Config: g.config, Env: os.Environ(), Session: g.session.id, LaunchFolder: g.launchFolder}
	pid := g.child.Claude().PID
	return func() claude.Surroundings {
		current, _ := proc.WorkingDir(pid)
		around.WorkFolder = current.Path
		return around
	}
}

func (g *guardian) checkpointed(restricted bool, plan claude.ResumePlan, obstacle error) {
	if obstacle != nil && obstacle.Error() != g.parking.obstacle {
		g.parking.obstacle = obstacle.Error()
		g.logState("cannot be parked: " + g.parking.obstacle)
	}
	g.parking.plan = plan
	checkpointed := lifecycle.Checkpointed{Restorable: obstacle == nil, Restricted: restricted}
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
