package inventory

import (
	"claude-leash/internal/control"
	"claude-leash/lifecycle"
)

// Outcome is what came of asking a session to park or to stop.
type Outcome struct {
	Result lifecycle.ParkResult
	// Why is given where the result is not the one that was asked for.
	Why string
	control.Freed
}

// Stopped is the outcome of an ending that freed this much.
func Stopped(freed control.Freed) Outcome {
	return Outcome{Result: lifecycle.ParkStopped, Freed: freed}
}

func refused(why string) Outcome { return Outcome{Result: lifecycle.ParkRefused, Why: why} }
