package lifecycle

import "strings"

// Work is the set of reasons why a session is not idle.
type Work uint32

const (
	WorkQuestion Work = 1 << iota
	WorkTurn
	WorkQueued
	// WorkBusy is claude's own word for what follows a result: bookkeeping, or waiting for subagents.
	WorkBusy
	WorkTask
	WorkProcess
	WorkSchedule
	WorkRemote
	WorkLogin
	WorkTyping
	WorkSuspended
	WorkStarting
	WorkRequest
	// WorkUnseen is doubt: claude does not say what it is doing.
	WorkUnseen
	// WorkDetached is a process that the Bash tool detached. A run that can park does so around it.
	WorkDetached
	// WorkUnsent is text in a terminal's input box, and WorkDialog a screen without that box.
	WorkUnsent
	WorkDialog
	// WorkDeferred is a tool call that a hook has put off. A resume would run it.
	WorkDeferred
)

const (
	// delaying work puts the timeout off without resetting the clock, or a polling host would never be idle.
	delaying = WorkStarting | WorkRequest
	// unanswered work has a result still to come.
	unanswered = WorkTurn | WorkQueued | WorkQuestion
)

var workNames = [...]string{
	"question open", "turn running", "prompt queued", "claude busy", "background task", "Bash process alive", "scheduled",
	"Remote Control", "signing in", "typing", "suspended", "starting", "request open", "status unknown", "detached process",
	"unsent text", "dialog open", "tool call deferred",
}

func (w Work) String() string {
	var names []string
	for bit, name := range workNames {
		if w.has(1 << bit) {
			names = append(names, name)
		}
	}
	return strings.Join(names, ", ")
}

func (w Work) has(oneOf Work) bool { return w&oneOf != 0 }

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
