package sessionlock

import (
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/state"
	"claude-leash/lifecycle"
)

const (
	handOverPause = 5 * time.Millisecond
	waitingPause  = 100 * time.Millisecond
)

// Acquirer is a run that wants a session.
type Acquirer struct {
	Config claude.ConfigFolder
	Folder state.Folder
	Self   control.Address
	Policy lifecycle.Policy
	Mode   lifecycle.Mode
	// Group is the process group of the acquirer's own claude, if that has started.
	Group int

	// Contested is called when another holder is first seen.
	Contested func()
	// Ask puts the question to the user. It is nil where there is none.
	Ask func(Holder) bool
	// Unusable is called if the lock cannot be kept. The claim goes on by the registry alone.
	Unusable func(error)
}
