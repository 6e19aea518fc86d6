package claude

import (
	"errors"
	"fmt"
	"strings"
)

// errandPrefix begins the ID of each request of the leash's own.
const errandPrefix = "claude-leash-"

// errand is a request of the leash's own. check takes the reply, and an error from it ends the round.
type errand struct {
	body  []byte
	check func(reply message) error
}

// errands runs the leash's own requests one after the other, and keeps their replies from the host.
type errands struct {
	serial int
	queue  []errand
	done   func(error)
	// unanswered counts requests sent, those of an abandoned round included.
	unanswered int
	outbox     []byte
	// muted hides the notices with which a claude starts and stops, for the host has seen neither.
	muted bool
}

func (e *errands) begin(queue []errand, done func(error)) {
	e.queue, e.done = queue, done
	e.sendNext()
}

func (e *errands) currentID() string { return fmt.Sprint(errandPrefix, e.serial) }

func (e *errands) sendNext() {
	e.serial++
	e.unanswered++
	e.outbox = fmt.Appendf(e.outbox, `{"type":"control_request","request_id":%q,"request":%s}`+"\n", e.currentID(), e.queue[0].body)
}

func (e *errands) replied(id string, reply message) (ours bool) {
	if e.unanswered == 0 || !strings.HasPrefix(id, errandPrefix) {
		return false
	}
	e.unanswered--
	if len(e.queue) == 0 || id != e.currentID() {
		return true
	}
	err := e.queue[0].check(reply)
	if e.queue = e.queue[1:]; err == nil && len(e.queue) > 0 {
		e.sendNext()
		return true
	}
	e.queue = nil
	e.done(err)
	return true
}

// mustSucceed is the check of a request that restores state.
func mustSucceed(body message) func(message) error {
	return func(reply message) error {
		refusal := reply.id("error")
		// A server that is down, or gone since, is no reason to lose the session.
		excused := body.subtype() == "mcp_toggle" && (body.Get("enabled").Bool() || strings.Contains(refusal, "not found"))
		if succeeded(reply) || excused {
			return nil
		}
		return errors.New("claude refused " + body.subtype() + ": " + refusal)
	}
}

// TakeErrands returns the lines that the leash itself has for claude.
func (c *Conversation) TakeErrands() []byte {
	lines := c.errands.outbox
	c.errands.outbox = nil
	return lines
}

// DropErrands abandons a survey, so that no more of the leash's lines get between the host's.
func (c *Conversation) DropErrands() { c.errands.queue = nil }

// Mute hides claude's notices from the host until a wake is complete.
func (c *Conversation) Mute() { c.errands.muted = true }

// Muted is true from the start of a park to the end of a wake.
func (c *Conversation) Muted() bool { return c.errands.muted }

// MayHide reports whether claude's next line could be one that the host must not get.
func (c *Conversation) MayHide() bool { return c.errands.muted || c.errands.unanswered > 0 }
