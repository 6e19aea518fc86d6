package guardian

import (
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/claude"
)

const forecastTimeout = 500 * time.Millisecond

// forecasts keeps a dead mount from costing a thread for each ps.
var forecasts bounded.Group[struct{}, string]

// forecast finds what would keep a quiet session from parking, so that ps can tell before the timeout.
// It troubles neither claude nor the machine, and calls then off the event loop.
func (g *guardian) forecast(then func(obstacle string)) {
	surroundings, obstacleIn := g.surroundings(), g.forecaster()
	go func() {
		obstacle, _ := forecasts.Call(struct{}{}, forecastTimeout, func() string { return obstacleIn(surroundings()) })
		then(obstacle)
	}()
}

func (g *guardian) forecaster() func(claude.Surroundings) string {
	if g.host.stream != nil {
		return g.host.stream.Forecast().Obstacle
	}
	plan := g.terminalPlanner(g.host.terminal.View())
	return func(around claude.Surroundings) string {
		if _, err := plan(around); err != nil {
			return err.Error()
		}
		return ""
	}
}
