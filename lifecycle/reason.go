package lifecycle

import "cmp"

// Reason is why a run ended.
type Reason string

const (
	Exited      Reason = "exited"
	Signal      Reason = "signal"
	PeerLost    Reason = "peer-lost"
	Hangup      Reason = "hangup"
	LeashKilled Reason = "leash-killed"
	InputClosed Reason = "input-closed"
	Idle        Reason = "idle"
	Deadline    Reason = "deadline"
	FolderGone  Reason = "folder-gone"
	Replaced    Reason = "replaced"
	Stopped     Reason = "stopped"
	Swept       Reason = "swept"

	HeldElsewhere Reason = "held-elsewhere"
	NotStarted    Reason = "not-started"
	WakeFailed    Reason = "wake-failed"
)

// InWords says the reason plainly. One from a newer leash comes as it is.
func (r Reason) InWords() string {
	return cmp.Or(map[Reason]string{
		Exited:        "claude exited by itself",
		Signal:        "the leash was told to end by a signal",
		PeerLost:      "the host went away",
		Hangup:        "the terminal went away",
		LeashKilled:   "one of the leash's two processes was killed",
		InputClosed:   "the input was closed and claude did not exit",
		Idle:          "the session was quiet for longer than its timeout",
		Deadline:      "the run reached its max_runtime",
		FolderGone:    "the working directory was deleted or moved",
		Replaced:      "the session was resumed somewhere else",
		Stopped:       "the session was ended by claude-leash stop",
		Swept:         "claude-leash sweep found it abandoned",
		HeldElsewhere: "another claude held the session",
		NotStarted:    "claude could not be started",
		WakeFailed:    "cannot wake the parked session, as claude did not come up again",
	}[r], string(r))
}
