package rig

import (
	"bytes"
	"strings"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

// A Message is one JSON object, as it was written.
type Message string

// Get returns the value at a gjson path, such as "response.request_id".
func (m Message) Get(path string) gjson.Result { return gjson.Get(string(m), path) }

// SessionID returns the session that the message belongs to.
func (m Message) SessionID() string { return m.Get("session_id").Str }

// A Kind is a message's type, or its type and subtype joined by a slash.
type Kind string

// Kinds that many tests wait for.
const (
	KindInit     Kind = "system/init"
	KindResult   Kind = "result"
	KindQuestion Kind = "control_request/can_use_tool"
)

// Is reports whether the message is of that kind.
func (m Message) Is(kind Kind) bool {
	name, subtype, hasSubtype := strings.Cut(string(kind), "/")
	return m.Get("type").Str == name &&
		(!hasSubtype || m.Get("subtype").Str == subtype || m.Get("request.subtype").Str == subtype)
}

func splitMessages(text string) []Message {
	var messages []Message
	for line := range strings.Lines(text) {
		if whole, ok := strings.CutSuffix(line, "\n"); ok {
			messages = append(messages, Message(whole))
		}
	}
	return messages
}

// Send writes one message to stdin.
func (r *Run) Send(message Object) {
	r.box.t.Helper()
	_, err := r.Write([]byte(spec.JSON(message) + "\n"))
	Check(r.box.t, err)
}

// Messages returns every whole line of stdout so far.
func (r *Run) Messages() []Message { return splitMessages(r.Stdout()) }

// Await returns the next message of that kind, and passes over the others.
func (r *Run) Await(kind Kind) Message {
	r.box.t.Helper()
	return r.AwaitMatch(string(kind), func(m Message) bool { return m.Is(kind) })
}

// AwaitMatch returns the next message that matches, and passes over the others.
func (r *Run) AwaitMatch(what string, matches func(Message) bool) Message {
	r.box.t.Helper()
	return r.scan(&r.consumed, what, matches)
}

// Find waits for a matching message anywhere in the output, and passes over nothing.
func (r *Run) Find(what string, matches func(Message) bool) Message {
	r.box.t.Helper()
	return r.scan(new(int), what, matches)
}

func (r *Run) scan(offset *int, what string, matches func(Message) bool) Message {
	r.box.t.Helper()
	var found Message
	Eventually(r.box.t, what, func() bool {
		data, ended := r.stdout.snapshot()
		for {
			line, _, whole := bytes.Cut(data[*offset:], []byte("\n"))
			if !whole {
				return ended
			}
			*offset += len(line) + 1
			if matches(Message(line)) {
				found = Message(line)
				return true
			}
		}
	})
	if found == "" {
		r.box.t.Fatalf("the output of run %d ended before %s", r.Process.PID, what)
	}
	return found
}
