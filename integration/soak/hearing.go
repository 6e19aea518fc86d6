//go:build linux

package main

import (
	"bufio"
	"fmt"
	"slices"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
)

// A message is a prompt or a request that a host has sent.
type message struct {
	name string
	// accepted is true once it has been written whole, without an error. run.writing guards it.
	accepted bool
	answered bool
}

// hearing is what a host knows of its conversation.
type hearing struct {
	prompts, requests []*message
	// begun counts the prompts whose turn has shown, and open is the one that has no result yet.
	begun   int
	open    *message
	sawInit bool
	uuids   map[string]bool
	session string
}

func (h *hearing) unanswered() []*message {
	return slices.DeleteFunc(slices.Concat(h.requests, h.prompts), func(m *message) bool { return m.answered })
}

func (h *hearing) answered() bool { return len(h.unanswered()) == 0 }

// listen reads stdout to its end. A last line without a newline counts as never said.
func (r *run) listen() {
	s := r.stage
	defer s.change(func() { r.heardAll = true })
	for lines := bufio.NewReader(r.stdout); ; {
		s.until(func() bool { return r.deafness == 0 })
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		}
		s.change(func() {
			if r == s.primary {
				s.reach(talking)
			}
			if r.spoke = true; r.Mode != commandMode {
				r.hear(rig.Message(line))
			}
		})
	}
}

// hear checks what must hold of each line whatever the fault: it is whole, new, and next in order.
func (r *run) hear(line rig.Message) {
	if !gjson.Valid(string(line)) {
		r.violate(lostMessage, "got a mangled line: %.200q", line)
		return
	}
	if uuid := line.Get("uuid").Str; uuid != "" {
		if r.uuids[uuid] {
			r.violate(doubledMessage, "got this line twice: %.200s", line)
			return
		}
		r.uuids[uuid] = true
	}
	switch {
	case line.Is(rig.KindInit):
		r.sawInit, r.session = true, line.SessionID()
	case line.Is(rig.KindQuestion):
		go r.allow(line)
	case line.Is("assistant"):
		var number int
		if _, err := fmt.Sscanf(line.Get("message.content.0.text").Str, tokenFormat, &number); err == nil {
			r.hearTurn(number)
		}
	case line.Is(rig.KindResult):
		r.hearResult(line.Get("is_error").Bool())
	case line.Is("control_response") && !line.Get("response.response.behavior").Exists():
		r.hearReply(line.Get("response.request_id").Str)
	}
}

func (r *run) hearTurn(number int) {
	switch {
	case number < r.begun:
		r.violate(doubledMessage, "claude took prompt %d again, or out of order", number)
		return
	case number > r.begun:
		r.violate(lostMessage, "claude took prompt %d, but never %d", number, r.begun)
	case r.open != nil:
		r.violate(lostMessage, "%s has no result, but the next turn began", r.open.name)
	case !r.sawInit:
		r.violate(lostMessage, "the turn of prompt %d came without its init", number)
	}
	r.begun, r.open, r.sawInit = number+1, r.prompts[number], false
}

func (r *run) hearResult(failed bool) {
	// A claude that has inherited a lack of descriptors cannot reach the model, and says so.
	if failed && r.open == nil && r.begun < len(r.prompts) {
		r.hearTurn(r.begun)
	}
	if r.open == nil {
		r.violate(lostMessage, "got a result without the answer before it")
		return
	}
	r.stage.note("%s has the result of %s", r.name, r.open.name)
	r.open.answered, r.open = true, nil
}

func (r *run) hearReply(id string) {
	at := slices.IndexFunc(r.requests, func(m *message) bool { return m.name == id })
	switch {
	case at < 0:
		r.violate(doubledMessage, "got a reply to %q, which it never sent", id)
	case r.requests[at].answered:
		r.violate(doubledMessage, "got two replies to %s", id)
	default:
		r.stage.note("%s has the reply to %s", r.name, id)
		r.requests[at].answered = true
	}
}
