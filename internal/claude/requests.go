package claude

import "claude-leash/lifecycle"

// hostRequest is a request that awaits claude's reply.
type hostRequest struct {
	subtype string
	rule    row
	// body is left out of a harmless request, which may be large.
	body    []byte
	enables bool
}

func (c *Conversation) hostRequested(m message) {
	if !m.valid() {
		return
	}
	body := m.at("request")
	subtype := body.id("subtype")
	open := hostRequest{subtype: subtype, rule: rowFor(subtype), enables: body.Get("enabled").Bool()}
	switch {
	case open.rule.obstacle("request", subtype) != "":
		c.record.block(open.rule.obstacle("request", subtype))
	case subtype == "reload_plugins" && len(body.items("add_plugins")) > 0:
		c.record.block("the request reload_plugins has added plugins")
	case subtype == "remote_control" && open.enables:
		c.remote = true
	case subtype == "mcp_authenticate", subtype == "claude_authenticate":
		c.loginUntil = c.now().Add(loginTime)
	}
	switch {
	case open.rule.action == keep:
	case c.openBytes()+len(body.Raw) <= maxRecordSize:
		open.body = body.raw()
	default:
		c.record.block("a control request too large to record")
	}
	if c.overflowed = c.overflowed || len(c.requests) >= maxOpen; !c.overflowed {
		c.requests[m.id("request_id")] = open
	}
}

func (c *Conversation) openBytes() int {
	total := 0
	for _, open := range c.requests {
		total += len(open.body)
	}
	return total
}

func (c *Conversation) claudeReplied(reply message) (forHost bool) {
	id := reply.id("request_id")
	if c.injector.replied(id, reply) {
		return false
	}
	open, known := c.requests[id]
	delete(c.requests, id)
	switch {
	case !known:
		// Claude can echo the host's own replies.
		return !c.injector.muted
	case open.rule.action == poll:
		c.replies.store(open.body, reply)
	case open.subtype == "remote_control":
		// After a refusal, it is the registry that shows an earlier connection.
		c.remote = open.enables && succeeded(reply)
	case succeeded(reply):
		c.record.noteRequest(open.rule, view(open.body), reply.at("response"))
		if changesReplies(open.subtype) {
			c.replies.clear()
		}
	}
	return true
}

// changesReplies is false for what a host may send between its polls without making them stale.
func changesReplies(subtype string) bool {
	switch subtype {
	case "file_suggestions", "read_file", "list_directory", "get_workspace_diff", "get_task_output", "mcp_read_resource":
		return false
	}
	return true
}

func succeeded(reply message) bool { return reply.subtype() == "success" }

// Held is what the leash makes of a line of the host's while it holds the input.
type Held struct {
	Kind lifecycle.Message
	// Reply answers a poll.
	Reply []byte
	// Answers is true of a reply to a request of claude's.
	Answers bool
}

// Classify reads a line of the host's without taking it as delivered.
func (c *Conversation) Classify(line []byte) Held {
	m := view(line)
	switch m.kind() {
	case "user":
		return Held{Kind: lifecycle.MessagePrompt}
	case "keep_alive":
		return Held{Kind: lifecycle.MessageKeepAlive}
	case "control_response":
		if _, open := c.asked[m.id("response.request_id")]; open {
			return Held{Kind: lifecycle.MessageOther, Answers: true}
		}
		// A reply to a claude that is gone is worth no more than a keep-alive.
		return Held{Kind: lifecycle.MessageKeepAlive}
	case "control_request":
		if reply := c.replies.answer(m); reply != nil {
			return Held{Kind: lifecycle.MessagePoll, Reply: reply}
		}
	}
	return Held{Kind: lifecycle.MessageOther}
}
