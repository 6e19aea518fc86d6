package lifecycle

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
	switch r {
	case Exited:
		return "claude exited by itself"
	case Signal:
		return "the leash was told to end by a signal"
	case PeerLost:
		return "the host went away"
	case Hangup:
		return "the terminal went away"
	case LeashKilled:
		return "one of the leash's two processes was killed"
	case InputClosed:
		return "the input was closed and claude did not exit"
	case Idle:
		return "the session was quiet for longer than its timeout"
	case Deadline:
		return "the run reached its max_runtime"
	case FolderGone:
		return "the working directory was deleted or moved"
	case Replaced:
		return "the session was resumed somewhere else"
	case Stopped:
		return "the session was ended by claude-leash stop"
	case Swept:
		return "claude-leash sweep found it abandoned"
	case HeldElsewhere:
		return "another claude held the session"
	case NotStarted:
		return "claude could not be started"
	case WakeFailed:
		return "cannot wake the parked session, as claude did not come up again"
	}
	return string(r)
}
