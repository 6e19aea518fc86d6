package lifecycle

// State is a session's state, as users see it.
type State string

const (
	StateWorking   State = "working"
	StateWaiting   State = "waiting"
	StateIdle      State = "idle"
	StateBlank     State = "blank"
	StateParked    State = "parked"
	StateEnding    State = "ending"
	StateAbandoned State = "abandoned"
)

// Quiet reports whether a session in this state loses no work by ending.
func (s State) Quiet() bool { return s == StateIdle || s == StateBlank || s == StateParked }

// State is that of a live session with this work.
func (w Work) State() State {
	switch {
	case w.has(WorkQuestion):
		return StateWaiting
	case w != 0:
		return StateWorking
	}
	return StateIdle
}
