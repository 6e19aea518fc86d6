package claude

import "cmp"

// Forecast is the part of a Snapshot that is known without asking claude.
type Forecast struct {
	invocation Invocation
	history    history
	obstacle   string
}

// Forecast sends claude nothing.
func (c *Conversation) Forecast() Forecast {
	return Forecast{c.invocation, c.record.history, c.record.obstacle}
}

// Obstacle is a reason why a Plan would fail. A checkpoint can find others. It reads files.
func (f Forecast) Obstacle(around Surroundings) string {
	_, obstacle := newPlan(f.invocation, f.history, around)
	return cmp.Or(f.obstacle, obstacle)
}
