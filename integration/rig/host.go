package rig

import (
	"encoding/json"
	"maps"
	"slices"

	"claude-leash/integration/process"
	"claude-leash/integration/standin/spec"
)

// Launch says how a host starts claude. The zero value is the VS Code extension with the leash as its wrapper.
type Launch struct {
	Args     []string // after the host's own
	Env      Env      // added to the sandbox's and the host's
	Dir      string   // the sandbox's Project if empty
	Bare     bool     // without the leash
	SDK      bool     // as a plain SDK host, which makes no editor run and names no program
	Pipes    bool     // see Program
	Killable bool     // see Program
}

// A Host speaks claude's wire to a run.
type Host struct{ *Run }

var (
	sdkArgs    = []string{"--output-format", "stream-json", "--verbose", "--input-format", "stream-json", "--permission-prompt-tool", "stdio"}
	editorArgs = slices.Concat(sdkArgs, []string{
		"--max-thinking-tokens", "31999", "--setting-sources=user,project,local", "--permission-mode", "default",
		"--debug", "--debug-to-stderr", "--enable-auth-status", "--no-chrome", "--replay-user-messages",
	})
)

// Program returns the command that a host would start.
func (s *Sandbox) Program(l Launch) Program {
	argv, args := []string{s.Leash, s.Claude}, editorArgs
	env := Env{"CLAUDE_CODE_ENTRYPOINT": "claude-vscode", "CLAUDE_CODE_SDK_READS_SESSION_STATE": "1"}
	if l.SDK {
		argv, args, env = []string{s.Leash}, sdkArgs, Env{"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}
	}
	if l.Bare {
		argv = []string{s.Claude}
	}
	return Program{Argv: slices.Concat(argv, args, l.Args), Env: env.With(l.Env), Dir: l.Dir, Pipes: l.Pipes, Killable: l.Killable}
}

// Start starts claude and sends nothing.
func (s *Sandbox) Start(l Launch) *Host {
	s.t.Helper()
	return &Host{s.spawn(s.Program(l), s.TakeStartSlot())}
}

// Open starts claude and waits until it has answered initialize. Prompts, which must be short, are
// there before it starts, so that the session is never blank and idle, however slow the test.
func (s *Sandbox) Open(l Launch, prompts ...Prompt) *Host {
	s.t.Helper()
	id := spec.NewUUID()
	messages := []Object{controlRequest(id, "initialize", nil)}
	for _, prompt := range prompts {
		messages = append(messages, UserMessage(prompt))
	}
	h := &Host{s.spawn(s.Program(l), s.TakeStartSlot(), messages...)}
	h.Reply(id)
	return h
}

func controlRequest(id, subtype string, fields Object) Object {
	request := Object{"subtype": subtype}
	maps.Copy(request, fields)
	return Object{"type": "control_request", "request_id": id, "request": request}
}

// Request sends a control request, and returns its ID.
func (h *Host) Request(subtype string, fields Object) (id string) {
	h.box.t.Helper()
	id = spec.NewUUID()
	h.Send(controlRequest(id, subtype, fields))
	return id
}

// Reply waits for the control response with that ID.
func (h *Host) Reply(id string) Message {
	h.box.t.Helper()
	return h.Find("the reply to request "+id, func(m Message) bool { return m.Get("response.request_id").Str == id })
}

// Call sends a control request and waits for its response.
func (h *Host) Call(subtype string, fields Object) Message {
	h.box.t.Helper()
	return h.Reply(h.Request(subtype, fields))
}

// UserMessage is the message that carries a prompt.
func UserMessage(prompt Prompt) Object {
	return Object{"type": "user", "message": Object{"role": "user", "content": prompt}, "parent_tool_use_id": nil, "session_id": ""}
}

// Prompt sends a prompt.
func (h *Host) Prompt(prompt Prompt) {
	h.box.t.Helper()
	h.Send(UserMessage(prompt))
}

// Result waits for the next result, and allows whatever claude asks on the way.
func (h *Host) Result() Message {
	h.box.t.Helper()
	return h.AwaitMatch("a result", func(m Message) bool {
		if m.Is(KindQuestion) {
			h.Allow(m)
		}
		return m.Is(KindResult)
	})
}

// Ask runs one turn, and returns its result.
func (h *Host) Ask(prompt Prompt) Message {
	h.box.t.Helper()
	h.Prompt(prompt)
	return h.Result()
}

// Answer responds to a control request of claude's.
func (h *Host) Answer(question Message, response Object) {
	h.box.t.Helper()
	h.Send(Object{"type": "control_response", "response": Object{
		"subtype": "success", "request_id": question.Get("request_id").Str, "response": response,
	}})
}

// Allow grants a permission request, with the given updatedPermissions.
func (h *Host) Allow(question Message, updates ...Object) {
	h.box.t.Helper()
	response := Object{"behavior": "allow", "updatedInput": json.RawMessage(question.Get("request.input").Raw)}
	if len(updates) > 0 {
		response["updatedPermissions"] = updates
	}
	h.Answer(question, response)
}

// Claude waits until the run's claude is in the registry, and returns it.
func (r *Run) Claude() Process {
	r.box.t.Helper()
	claude, _ := r.registered()
	return claude
}

// Guardian returns the parent of a leashed run's claude.
func (r *Run) Guardian() Process {
	r.box.t.Helper()
	info, _ := r.Claude().Inspect()
	return r.box.Track(info.Parent)
}

// SessionID waits until the run's claude is in the registry, and returns the session named there.
func (r *Run) SessionID() string {
	r.box.t.Helper()
	_, session := r.registered()
	return session
}

// registered finds the registered claude nearest below the run, so never a nested one.
func (r *Run) registered() (claude Process, session string) {
	r.box.t.Helper()
	const deepest = 3 // a node driver, the front and the guardian
	Eventually(r.box.t, "the registry entry of "+r.Process.String(), func() bool {
		nearest := deepest + 1
		for _, entry := range r.box.Registry() {
			if depth, below := depthBelow(r.Process, entry.PID); below && depth < nearest {
				nearest, claude, session = depth, r.box.Track(entry.PID), entry.SessionID
			}
		}
		return nearest <= deepest
	})
	return claude, session
}

func depthBelow(ancestor Process, pid int) (depth int, below bool) {
	for info, ok := process.Find(pid); ok && info.PID > 1; info, ok = process.Find(info.Parent) {
		if info.Process == ancestor {
			return depth, true
		}
		depth++
	}
	return 0, false
}
