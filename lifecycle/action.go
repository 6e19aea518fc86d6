package lifecycle

import (
	"syscall"
	"time"
)

// Action is something for the supervisor to do.
type Action interface{ action() }

type (
	// Claim takes the session's lock, and is answered by Granted or Refused.
	Claim struct{}
	// Start runs claude for the first time.
	Start struct{}
	// Wake runs claude again and restores its state, and is answered by Restored or RestoreFailed.
	Wake struct{}
	// Forward passes a signal on to claude.
	Forward struct{ Signal syscall.Signal }
	// Freeze stops claude while its session is contested, and Thaw lets it go on.
	Freeze struct{}
	Thaw   struct{}

	// Probe reads the registry and, if Deep, the process tree.
	Probe struct{ Deep bool }
	// CheckFolder examines the working directory. On a dead mount it is never answered.
	CheckFolder struct{}

	// Checkpoint starts to hold the host's messages, and asks claude for its state.
	Checkpoint struct{}
	// Deliver passes all held messages on in order, and holds no more.
	Deliver struct{}
	// Dismiss takes the oldest held message out of the queue: a poll is answered from the record, a keep-alive dropped.
	Dismiss struct{}

	// AnswerPark says what came of a ParkRequest.
	AnswerPark struct {
		Result ParkResult
		// Why is given where the result is not the one that was asked for.
		Why string
	}
	// CheckMemory is answered by MemoryChecked.
	CheckMemory struct{}
	// Relieve parks the config folder's sessions in ParkOrder while there is a Demand, and is answered by Relieved.
	Relieve struct{}

	// TearDown ends claude and its tree, beginning with the signal First.
	TearDown struct {
		First         syscall.Signal
		KeepLeftovers bool
	}
	// Flush releases the lock and passes on claude's last output. It gives up once the host
	// has read nothing for Patience, unless that is zero.
	Flush struct{ Patience time.Duration }
	// Exit is the last action.
	Exit struct{ Outcome Outcome }
)

func (Claim) action()       {}
func (Start) action()       {}
func (Wake) action()        {}
func (Forward) action()     {}
func (Freeze) action()      {}
func (Thaw) action()        {}
func (Probe) action()       {}
func (CheckFolder) action() {}
func (Checkpoint) action()  {}
func (Deliver) action()     {}
func (Dismiss) action()     {}
func (AnswerPark) action()  {}
func (CheckMemory) action() {}
func (Relieve) action()     {}
func (TearDown) action()    {}
func (Flush) action()       {}
func (Exit) action()        {}

// ParkResult is what came of a ParkRequest.
type ParkResult string

const (
	ParkDone    ParkResult = "parked"
	ParkAlready ParkResult = "already-parked"
	ParkStopped ParkResult = "stopped"
	ParkRefused ParkResult = "refused"
)
