package claude

import "claude-leash/lifecycle"

// The control requests that pass in each direction, and their replies.

// hostRequested takes a request. If whole is false, m is only its beginning.
func (c *Conversation) hostRequested(m message, whole bool) {
	body := m.at("request")
	subtype := body.id("subtype")
	open := hostRequest{subtype: subtype, row: requestRow(subtype), enables: body.Get("enabled").Bool()}
	switch {
	case subtype == "reload_plugins" && len(body.items("add_plugins")) > 0:
		open.row = row{action: block, because: "has added plugins that a new claude would lack"}
	case subtype == "remote_control" && open.enables:
		c.remote = true
	case subtype == "mcp_authenticate", subtype == "claude_authenticate":
		c.loginUntil = c.now().Add(loginTime)
	}
	c.changeLost = c.changeLost || c.closing && open.row.chosen
	lasts := open.row.action.lasts()
	if !lasts && c.requests.full() || c.requestBytes > maxOpenSize {
		c.requests.untracked++
		if lasts {
			c.record.block("the host sent more settings at once than the leash records")
		}
		return
	}
	if whole && open.row.action != keep && open.row.obstacle("request", subtype) == "" && len(body.Raw) <= maxRecordSize {
		open.body = body.raw()
	}
	id := m.id("request_id")
	if earlier, reused := c.requests.byID[id]; reused {
		c.requestBytes -= earlier.size()
	}
	c.requests.add(id, open)
	c.requestBytes += open.size()
}

// requestRow keeps a subtype from matching the row of a flag or a command.
func requestRow(subtype string) row {
	if subtype == "" || subtype[0] == '-' || subtype[0] == '/' {
		return row{}
	}
	return rowFor(subtype)
}

func (c *Conversation) closeRequest(id string) (open hostRequest, known bool) {
	if open, known = c.requests.take(id); known {
		c.requestBytes -= open.size()
	}
	return open, known
}

// hostCancelled stops waiting for a reply, unless only that can tell whether the request took effect.
func (c *Conversation) hostCancelled(id string) {
	if open, known := c.requests.byID[id]; known && !open.row.action.lasts() {
		c.closeRequest(id)
	}
}

// claudeReplied takes a reply. If whole is false, it is only the beginning of one.
func (c *Conversation) claudeReplied(reply message, whole bool) (forHost bool) {
	id := reply.id("request_id")
	if c.injector.replied(id, reply) {
		return false
	}
	open, known := c.closeRequest(id)
	switch {
	case !known:
		// Claude can echo the host's own replies.
		return !c.injector.muted
	case open.row.action == poll:
		if whole {
			c.replies.store(open.body, reply)
		}
	case open.subtype == "remote_control":
		// After a refusal, it is the registry that shows an earlier connection.
		c.remote = open.enables && succeeded(reply)
	case succeeded(reply):
		c.accepted(open, reply.at("response"))
	}
	return true
}

// accepted takes a request that has had its effect. One that claude refused has changed nothing.
func (c *Conversation) accepted(open hostRequest, response message) {
	if obstacle := open.row.obstacle("request", open.subtype); obstacle != "" {
		c.record.block(obstacle)
	} else if open.body != nil {
		c.record.noteRequest(open.row, view(open.body), response)
	} else if open.row.action.lasts() {
		c.record.block("the request " + open.subtype + " was too large to record")
	}
	c.commands.shown(response.at("commands"))
	if changesReplies(open.subtype) {
		c.replies.clear()
	}
}

// changesReplies is false for what a host may send between its polls without making them stale.
func changesReplies(subtype string) bool {
	switch subtype {
	case "file_suggestions", "read_file", "list_directory", "get_workspace_diff", "get_task_output", "mcp_read_resource",
		"interrupt", "prompt_draft_activity":
		return false
	}
	return true
}

func (c *Conversation) claudeAsked(m message) {
	subtype := m.at("request").subtype()
	open := claudeRequest{work: lifecycle.WorkQuestion, grants: subtype != "mcp_message"}
	switch subtype {
	// These go to the host's code, not to its user, and a status poll can cause them.
	case "mcp_message", "hook_callback", "oauth_token_refresh", "host_auth_token_refresh":
		open.work = lifecycle.WorkRequest
	default:
		c.noteActivity()
	}
	if c.asked.full() {
		c.asked.untracked++
	} else {
		c.asked.add(m.id("request_id"), open)
	}
}

// hostReplied takes a reply. If whole is false, m is only its beginning.
func (c *Conversation) hostReplied(m message, whole bool) {
	if c.requests.untracked > 0 && c.invocation.options.has("--replay-user-messages") {
		// Claude's echo of this will look like the reply to an untracked request.
		c.requests.untracked++
	}
	untracked := c.asked.untracked > 0
	open, known := c.asked.take(m.id("response.request_id"))
	if !known && !untracked {
		return
	}
	if open.work == lifecycle.WorkQuestion {
		c.spoken++
	}
	if whole {
		c.record.block(c.record.permissions.noteAnswer(m))
	} else if open.grants || !known {
		c.record.block("an answer of the host's was too long to check for changes to permissions")
	}
}
