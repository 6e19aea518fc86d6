package lifecycle

import "strings"

// Work is the set of reasons why a session is not idle. All are listed in awake.go.
type Work uint32

const (
	// delaying work puts the timeout off without resetting the clock, or a polling host would never be idle.
	delaying = WorkStarting | WorkRequest
	// unanswered work has a result still to come.
	unanswered = WorkTurn | WorkQueued | WorkQuestion
	// needsNoServer is work during which no MCP server can be called.
	needsNoServer = WorkTask | WorkProcess | WorkHook | WorkSchedule | WorkDetached
	// inTree is work that only a reading of the process tree shows.
	inTree = WorkProcess | WorkHook
)

func (w Work) String() string {
	var names []string
	for _, kind := range workNames {
		if w.has(kind.work) {
			names = append(names, kind.name)
		}
	}
	return strings.Join(names, ", ")
}

func (w Work) has(oneOf Work) bool { return w&oneOf != 0 }

// OnlyWaiting reports whether an open question, with the turn that asked it, is all the work.
func (w Work) OnlyWaiting() bool {
	return w.has(WorkQuestion) && w&^(WorkQuestion|WorkTurn|WorkBusy) == 0
}

// When returns w if the condition holds, and no work otherwise.
func (w Work) When(condition bool) Work {
	if condition {
		return w
	}
	return 0
}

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
