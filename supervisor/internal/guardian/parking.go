package guardian

import (
	"fmt"
	"os"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
)

const forecastTimeout = 500 * time.Millisecond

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

func (g *guardian) planResume(restricted bool, planner claude.Planner) {
	plan, checkpoint := g.planning(planner), g.parking.checkpoints
	go func() {
		planned, obstacle := plan()
		g.queue.post(func() {
			if checkpoint == g.parking.checkpoints && g.machine.Phase() == lifecycle.Checkpointing {
				g.checkpointed(restricted, planned, obstacle)
			}
		})
	}()
}

// planning returns a function that reads files, for use off the event loop.
func (g *guardian) planning(planner claude.Planner) func() (_ claude.ResumePlan, obstacle string) {
	around := claude.Surroundings{Config: g.config, Env: os.Environ(), Session: g.session.id, LaunchFolder: g.launchFolder}
	pid := g.child.Claude().PID
	return func() (claude.ResumePlan, string) {
		current, _ := proc.WorkingDir(pid)
		around.WorkFolder = current.Path
		plan, err := planner(around)
		if err != nil {
			return plan, err.Error()
		}
		return plan, ""
	}
}

func (g *guardian) checkpointed(restricted bool, plan claude.ResumePlan, obstacle string) {
	if obstacle != "" && obstacle != g.parking.obstacle {
		g.parking.obstacle = obstacle
		g.logState("cannot be parked: " + obstacle)
	}
	g.parking.plan = plan
	g.queue.push(lifecycle.Checkpointed{Restorable: obstacle == "", Restricted: restricted, Obstacle: obstacle})
}

// forecast finds what would keep a quiet session from parking, so that ps can tell before the timeout.
// It troubles neither claude nor the machine, and calls then off the event loop.
func (g *guardian) forecast(then func(obstacle string)) {
	var plan func() (claude.ResumePlan, string)
	if g.host.stream != nil {
		plan = g.planning(g.host.stream.Forecast())
	} else {
		plan = g.planning(g.terminalPlanner(g.host.terminal.View()))
	}
	go func() {
		obstacle, _ := g.parking.forecasts.Call(struct{}{}, forecastTimeout, func() string { _, obstacle := plan(); return obstacle })
		then(obstacle)
	}()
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
