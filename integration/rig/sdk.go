package rig

import (
	"path/filepath"

	"claude-leash/integration/standin/spec"
)

// SDKLaunch says how the real Agent SDK starts its query.
type SDKLaunch struct {
	Bare      bool     // without the leash
	Env       Env      // added to the sandbox's
	Options   Object   // the SDK's own options, such as resume, model or mcpServers
	Hooks     []string // events that get an in-process hook, reported as KindHook
	LocalTool bool     // adds the in-process tool mcp__local__echo, reported as KindLocalTool
	// StoredTranscript is a file from which the SDK's sessionStore loads the session to resume.
	StoredTranscript string
}

// What the driver reports, among the SDK's own messages.
const (
	KindPermission Kind = "driver/permission" // id, tool, input, suggestions
	KindHook       Kind = "driver/hook"       // input
	KindLocalTool  Kind = "driver/tool"       // text
	KindEnded      Kind = "driver/ended"      // error, if the SDK threw
)

// An SDK is a node process with one query of the real Agent SDK. Its Run is node's:
// stdout has the SDK's messages, stderr is the leash's, and node stays until it is killed.
type SDK struct{ *Run }

// StartSDK starts the SDK that carries the sandbox's claude, or the newest around the stand-in.
func (s *Sandbox) StartSDK(l SDKLaunch) *SDK {
	s.t.Helper()
	Real.Path(s.t) // says what to install if the SDK is missing
	executable := s.Leash
	if l.Bare {
		executable = s.Claude
	}
	setup := Object{"sdk": s.kind.sdkPackage(), "executable": executable, "options": l.Options, "hooks": l.Hooks, "localTool": l.LocalTool}
	setup["storedTranscript"] = l.StoredTranscript
	driver := filepath.Join(ModuleRoot(s.t), "integration", "real", "driver.mjs")
	return &SDK{s.spawn(Program{Argv: []string{Tool(s.t, "node"), driver, spec.JSON(setup)}, Env: l.Env}, s.TakeStartSlot())}
}

// Prompt sends a prompt.
func (d *SDK) Prompt(prompt Prompt) {
	d.box.t.Helper()
	d.Send(Object{"do": "prompt", "message": UserMessage(prompt)})
}

// Result waits for the next result, and allows whatever claude asks on the way.
func (d *SDK) Result() Message {
	d.box.t.Helper()
	return d.AwaitMatch("a result", func(m Message) bool {
		if m.Is(KindEnded) {
			d.box.t.Fatalf("the query ended before its result: %s", m)
		}
		if m.Is(KindPermission) {
			d.Answer(m, Object{"behavior": "allow"})
		}
		return m.Is(KindResult)
	})
}

// Ask runs one turn, and returns its result.
func (d *SDK) Ask(prompt Prompt) Message {
	d.box.t.Helper()
	d.Prompt(prompt)
	return d.Result()
}

// Answer returns a PermissionResult from canUseTool. The input stays as it is unless the result has another.
func (d *SDK) Answer(permission Message, result Object) {
	d.box.t.Helper()
	d.Send(Object{"do": "answer", "id": permission.Get("id").Str, "result": result})
}

// Call calls a method of the Query, such as interrupt, setModel or close. The reply has "value" or "error".
func (d *SDK) Call(method string, args ...any) Message {
	d.box.t.Helper()
	id := spec.NewUUID()
	d.Send(Object{"do": "call", "id": id, "method": method, "args": args})
	return d.Find("the return of "+method, func(m Message) bool { return m.Is("driver/returned") && m.Get("id").Str == id })
}

// EndPrompts ends the stream of prompts, so that the SDK half-closes stdin.
func (d *SDK) EndPrompts() {
	d.box.t.Helper()
	d.Send(Object{"do": "endPrompts"})
}

// Abort fires the query's abort controller.
func (d *SDK) Abort() {
	d.box.t.Helper()
	d.Send(Object{"do": "abort"})
}
