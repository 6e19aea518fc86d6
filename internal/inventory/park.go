package inventory

import (
	"errors"

	"claude-leash/internal/control"
)

// Park asks a session's leash to park it, and returns when that is done. It signals nothing.
func (s Scope) Park(session Session) Outcome {
	switch {
	case session.OtherUser:
		return refused(otherUser)
	case !session.Leashed:
		return refused("it runs without the leash")
	case session.Silent:
		return refused(silent)
	}
	response, err := s.ask(control.AddressOf(session.Process.ID), control.Request{Op: control.OpPark})
	switch {
	case errors.Is(err, control.ErrUnknownOp):
		return refused("its leash is an older one, which parks only at its timeout")
	case err != nil && !session.Process.Alive():
		return refused("it has ended")
	case err != nil:
		return refused(silent)
	}
	return Outcome{response.Park, response.Why, response.Freed}
}
