package claude

import "claude-leash/lifecycle"

// effect is what a control request of the host's means for parking.
type effect int

const (
	// polls only read, and the reply holds until the session changes. A parked leash repeats it.
	polls effect = iota + 1
	// harmless requests leave nothing behind, or leave it on disk, or leave what is safe to lose.
	harmless
	// replayed requests are sent again to a woken claude.
	replayed
	// carried requests change the arguments of a woken claude.
	carried
	// blocks keeps the session from parking.
	blocks
)

func (e effect) lasts() bool { return e == replayed || e == carried }

type requestRule struct {
	effect effect
	// per names the field that tells apart requests which do not supersede each other.
	per string
	// limits is true if the request can take permissions away.
	limits bool
}

// ruleFor is the table of the host's control requests. One that is not here keeps the session from parking.
//
// Permissions also change in these ways, which permissions.go follows:
//
//	the mode, by a request, an answer or claude's own plan tools   restored
//	rules and directories, by an answer or a hook                  restored, or blocks where no argument can say them
//	a directory taken away                                         blocks
//	hooks that a skill, an agent or a goal has added               blocks
//	what a skill or command allows until the next prompt           harmless: lost
//	what a skill or command denies until the next prompt           blocks
//	an MCP server turned on or off by /mcp                         blocks
//	any of these on a claude that cannot list rules and hooks      blocks, as far as checkpoint.go can tell
//	approvals of the sandbox and of auto mode                      harmless: asked again
//	settings files                                                 harmless: read again
func ruleFor(subtype string) requestRule {
	switch subtype {
	case "mcp_status", "get_context_usage", "get_session_cost", "get_usage", "get_binary_version", "get_settings", "get_status",
		"get_hooks_listing", "get_plan", "list_models", "list_permission_rules",
		"get_chrome_browsers", "get_chrome_dialog", "get_memory_dialog", "get_sandbox_dialog", "get_skills_dialog":
		return requestRule{effect: polls}

	case "interrupt", "cancel_async_message", "stop_task", "background_tasks", "get_task_output", "end_session",
		"file_suggestions", "read_file", "list_directory", "get_workspace_diff", "export_conversation", "rewind_files",
		"seed_read_state", "side_question", "generate_session_title", "message_rated", "submit_feedback", "submit_survey_feedback",
		"mcp_message", "mcp_call", "mcp_read_resource", "mcp_reconnect", "mcp_authenticate", "mcp_oauth_callback_url", "mcp_clear_auth",
		"claude_authenticate", "claude_oauth_callback", "claude_oauth_wait_for_completion", "remote_control",
		"reload_plugins", "reload_skills", "reload_output_styles", "update_settings",
		// Only claude sends these four, and it refuses them from a host.
		"can_use_tool", "hook_callback", "elicitation", "request_user_dialog":
		return requestRule{effect: harmless}

	case "initialize", "set_max_thinking_tokens", "apply_flag_settings", "mcp_set_servers", "rename_session", "set_color",
		"set_has_subscribers", "set_prompt_suggestions_paused", "set_chrome_browser_hints":
		return requestRule{effect: replayed}
	case "mcp_toggle":
		return requestRule{effect: replayed, per: "serverName"}
	case "set_mcp_permission_mode_override":
		return requestRule{effect: replayed, per: "serverName", limits: true}

	case "set_model", "set_permission_mode":
		return requestRule{effect: carried}

	case "register_repo_root", "add_directory", "set_cwd", "claim_session", "channel_enable", "select_chrome_browser",
		"rewind_conversation", "fork_conversation", "ultrareview_launch":
		return requestRule{effect: blocks}
	}
	return requestRule{}
}

// hostRequest is a request that awaits claude's reply.
type hostRequest struct {
	subtype string
	rule    requestRule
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
	open := hostRequest{subtype: subtype, rule: ruleFor(subtype), enables: body.Get("enabled").Bool()}
	switch {
	case open.rule.effect == 0:
		c.record.block("a control request that the leash does not know")
	case open.rule.effect == blocks, subtype == "reload_plugins" && len(body.items("add_plugins")) > 0:
		c.record.block("the request " + subtype)
	case subtype == "remote_control" && open.enables:
		c.remote = true
	case subtype == "mcp_authenticate", subtype == "claude_authenticate":
		c.loginUntil = c.now().Add(loginTime)
	}
	switch {
	case open.rule.effect == harmless:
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
	case open.rule.effect == polls:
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
