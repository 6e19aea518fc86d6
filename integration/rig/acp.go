package rig

import (
	"path/filepath"

	"claude-leash/integration/standin/spec"
)

// An ACP is the real adapter through which Zed and JetBrains run claude, with the test as the editor.
// Its Run is node's. One adapter starts a claude for each chat.
type ACP struct{ *Run }

// StartACP starts the adapter with the leash as its claude, and waits until it has answered initialize.
func (s *Sandbox) StartACP() *ACP {
	s.t.Helper()
	Real.Path(s.t) // says what to install if the adapter is missing
	adapter := filepath.Join(ModuleRoot(s.t), "integration", "real", "node_modules", "@agentclientprotocol", "claude-agent-acp", "dist", "index.js")
	acp := &ACP{s.Spawn(Program{Argv: []string{Tool(s.t, "node"), adapter}, Env: Env{"CLAUDE_CODE_EXECUTABLE": s.Leash}})}
	acp.Call("initialize", Object{"protocolVersion": 1, "clientCapabilities": Object{}})
	return acp
}

// Call makes a JSON-RPC call, which must succeed, and returns its result.
func (a *ACP) Call(method string, params Object) Message {
	a.box.t.Helper()
	id := spec.NewUUID()
	a.Send(Object{"jsonrpc": "2.0", "id": id, "method": method, "params": params})
	reply := a.Find("the reply to "+method, func(m Message) bool { return m.Get("id").Str == id })
	if reply.Get("error").Exists() {
		a.box.t.Fatalf("%s failed: %s", method, reply)
	}
	return Message(reply.Get("result").Raw)
}

// NewChat opens a chat in the sandbox's project, with a stubborn MCP server of that name, and returns its session ID.
func (a *ACP) NewChat(mcp string) (session string) {
	a.box.t.Helper()
	defer a.box.TakeStartSlot()()
	server := a.box.StubbornMCPServer(mcp)
	server["name"], server["env"] = mcp, []Object{}
	session = a.Call("session/new", Object{"cwd": a.box.Project, "mcpServers": []Object{server}}).Get("sessionId").Str
	// It starts in auto mode, in which a model that the mock cannot play decides on each tool call.
	a.Call("session/set_mode", Object{"sessionId": session, "modeId": "default"})
	return session
}

// Ask runs one turn of a chat, and returns the text that the editor is given to show.
func (a *ACP) Ask(session string, prompt Prompt) (said string) {
	a.box.t.Helper()
	before := len(a.Messages())
	result := a.Call("session/prompt", Object{"sessionId": session, "prompt": []Object{{"type": "text", "text": prompt}}})
	if result.Get("stopReason").Str != "end_turn" {
		a.box.t.Fatalf("the turn ended with %s", result)
	}
	for _, m := range a.Messages()[before:] {
		if m.Get("params.sessionId").Str == session && m.Get("params.update.sessionUpdate").Str == "agent_message_chunk" {
			said += m.Get("params.update.content.text").Str
		}
	}
	return said
}
