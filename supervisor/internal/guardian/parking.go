package guardian

import (
	"fmt"
	"os"
	"time"

	"claude-leash/internal/claude/resume"
	"claude-leash/internal/claude/session"
	"claude-leash/internal/claude/transcript"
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
		g.planResume(g.terminalState(view))
	}
	if !begun {
		g.queue.push(lifecycle.Checkpointed{Interrupted: true})
	}
}

func (g *guardian) planResume(state session.State) {
	plan, checkpoint := g.planning(state), g.parking.checkpoints
	go func() {
		planned, obstacle := plan()
		kept := transcript.Keep(g.config, planned.State.ID)
		g.queue.post(func() {
			if checkpoint == g.parking.checkpoints && g.machine.Phase() == lifecycle.Checkpointing {
				g.parking.transcript.Close()
				g.parking.transcript = kept
				g.checkpointed(planned, obstacle.String())
			}
		})
	}()
}

// planning returns a function that reads files, for use off the event loop.
func (g *guardian) planning(state session.State) func() (resume.Plan, lifecycle.Obstacle) {
	state.ID = g.session.id
	pid, reader := g.child.Claude().PID, g.child.Transcript
	return func() (resume.Plan, lifecycle.Obstacle) {
		current, _ := proc.WorkingDir(pid)
		reader.Report(&state)
		g.resumable().Settings().Report(&state)
		return g.resumable().Plan(state, resume.Claude{PID: pid, Folder: current.Path}, time.Now())
	}
}

func (g *guardian) checkpointed(plan resume.Plan, obstacle string) {
	if obstacle != "" && obstacle != g.parking.obstacle {
		g.parking.obstacle = obstacle
		g.logState("cannot be parked: " + obstacle)
	}
	g.parking.plan = plan
	g.queue.push(lifecycle.Checkpointed{Restorable: obstacle == "", Restricted: plan.State.FromWire && plan.State.Restricted(), Obstacle: obstacle})
}

// forecast finds what would keep a quiet session from parking, so that ps can tell before the timeout.
// It troubles neither claude nor the machine, and calls then off the event loop.
func (g *guardian) forecast(then func(obstacle string)) {
	state := session.State{FromWire: true}
	if g.host.terminal != nil {
		state = g.terminalState(g.host.terminal.View())
	}
	plan := g.planning(state)
	go func() {
		obstacle, _ := g.parking.forecasts.Call(struct{}{}, forecastTimeout, func() string { _, obstacle := plan(); return obstacle.String() })
		then(obstacle)
	}()
}

// prepareWake searches the disk off the event loop, and only then tells the machine that the session is held.
func (g *guardian) prepareWake() {
	g.parking.plan.Folder = g.folder()
	plan := g.parking.plan
	go func() {
		argv, env, err := plan.Command()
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
		g.host.stream.Restore(plan.State.Replay, func(err error) {
			g.queue.post(func() { g.failWake(err, lifecycle.RestoreFailed{}) })
		})
	})
}

func (g *guardian) failWake(cause error, event lifecycle.Event) {
	g.ending.failure = fmt.Errorf("cannot wake the parked session: %w", cause)
	g.queue.push(event)
}
