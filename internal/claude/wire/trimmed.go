package wire

import (
	"slices"
	"strings"

	"claude-leash/internal/claude/jsonl"
	"claude-leash/internal/claude/session"
)

// trimmedServers follows the MCP servers that a trim has ended, which claude should start again at their next use.
type trimmedServers struct {
	names []string
	// reconnected has those that the leash has had claude reconnect to. A second time could end one that has state.
	reconnected []string
	// calls are the host's open calls to them, by request ID.
	calls map[string]serverCall
	// lost names the first that did not come back.
	lost string
}

type serverCall struct {
	server string
	line   []byte
}

// NoteTrimmed says that these servers have been ended.
func (c *Conversation) NoteTrimmed(names []string) {
	c.trimmed.names = append(c.trimmed.names, names...)
}

// LostServer names a trimmed server that claude has failed to start again, or is empty.
func (c *Conversation) LostServer() string { return c.trimmed.lost }

// NoteInputClosed says that nothing more can be sent to claude.
func (c *Conversation) NoteInputClosed() {
	c.trimmed.calls, c.trimmed.reconnected = nil, slices.Clone(c.trimmed.names)
}

// noteRequest keeps a call of the host's, for claude starts a server again for everyone else, but not for that.
func (t *trimmedServers) noteRequest(m jsonl.Message, subtype string) {
	switch subtype {
	case "mcp_toggle", "mcp_reconnect":
		// From here on, the server's state is the host's doing.
		t.names = slices.DeleteFunc(t.names, func(name string) bool { return name == m.Get("request.serverName").Str })
	case "mcp_call":
		server := session.ServerOfTool(m.Get("request.tool").Str, t.names)
		if server == "" || len(t.calls) >= maxOpen {
			return
		}
		if t.calls == nil {
			t.calls = map[string]serverCall{}
		}
		t.calls[m.ID("request_id")] = serverCall{server, []byte(strings.TrimSpace(m.Raw) + "\n")}
	}
}

// repeatCall sends a call again that has not reached its server, and reports whether it did.
func (c *Conversation) repeatCall(id string, reply jsonl.Message) bool {
	call, kept := c.trimmed.calls[id]
	delete(c.trimmed.calls, id)
	if !kept || reply.Get("error").Str != "Not connected" {
		return false
	}
	c.reconnect(call.server)
	c.injector.outbox = append(c.injector.outbox, call.line...)
	return true
}

func (c *Conversation) reconnect(server string) {
	if slices.Contains(c.trimmed.reconnected, server) {
		return
	}
	c.trimmed.reconnected = append(c.trimmed.reconnected, server)
	c.injector.sendAside(jsonl.Encode(request("mcp_reconnect").With("serverName", jsonl.Encode(server))))
}

// noteError takes the text of an error from claude. A failed start shows nowhere else, and claude does not try a second.
func (c *Conversation) noteError(text string) {
	for _, server := range c.trimmed.names {
		if strings.HasSuffix(text, `MCP server "`+server+`" is not connected`) {
			c.lose(server)
		}
	}
}

// noteServerStates takes the servers in system/init.
func (c *Conversation) noteServerStates(servers []jsonl.Message) {
	for _, server := range servers {
		if name := server.Text("name"); server.Get("status").Str == "failed" && slices.Contains(c.trimmed.names, name) {
			c.lose(name)
		}
	}
}

func (c *Conversation) lose(server string) {
	if c.trimmed.lost == "" {
		c.trimmed.lost = server
	}
	c.reconnect(server)
}
