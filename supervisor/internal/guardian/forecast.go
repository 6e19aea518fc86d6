package guardian

import (
	"os"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/claude"
	"claude-leash/internal/proc"
)

const forecastTimeout = 500 * time.Millisecond

// forecasts keeps a dead mount from costing a thread for each ps.
var forecasts bounded.Group[struct{}, string]

// forecast finds what would keep a quiet session from parking, so that ps can tell before the timeout.
// It troubles neither claude nor the machine, and calls then off the event loop.
func (g *guardian) forecast(then func(obstacle string)) {
	around := claude.Surroundings{Config: g.config, Env: os.Environ(), Session: g.session.id, LaunchFolder: g.launchFolder}
	pid, obstacleIn := g.child.Claude().PID, g.forecaster()
	go func() {
		obstacle, _ := forecasts.Call(struct{}{}, forecastTimeout, func() string {
			current, _ := proc.WorkingDir(pid)
			around.WorkFolder = current.Path
			return obstacleIn(around)
		})
		then(obstacle)
	}()
}

func (g *guardian) forecaster() func(claude.Surroundings) string {
	if g.host.stream != nil {
		return g.host.stream.Forecast().Obstacle
	}
	view, transcript := g.host.terminal.View(), g.child.Transcript
	signs := claude.TerminalSigns{UI: view.UI, Shortcuts: view.Shortcuts, Entry: g.terminal.entry, StatusChanged: g.terminal.used}
	return func(around claude.Surroundings) string {
		if _, err := g.invocation.PlanTerminal(transcript.TerminalState(signs, around), around); err != nil {
			return err.Error()
		}
		return ""
	}
}
