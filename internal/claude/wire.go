package claude

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
)

// FromHost takes a line that is being delivered to claude.
func (c *Conversation) FromHost(line []byte) {
	m := view(line)
	switch m.kind() {
	case "user":
		c.prompted()
		c.record.notePrompt(m)
	case "control_request":
		if m.valid() {
			c.hostRequested(m, true)
		}
	case "control_response":
		if m.valid() {
			c.hostReplied(m, true)
		}
	case "control_cancel_request":
		if m.valid() {
			c.hostCancelled(m.id("request_id"))
		}
	case "keep_alive":
	default:
		if len(bytes.TrimSpace(line)) > 0 {
			c.noteActivity()
			c.record.block("the leash does not know the host's message of type " + strconv.Quote(printable(m.kind())))
		}
	}
}

func (c *Conversation) prompted() {
	c.spoken++
	c.turn.prompted(c.now())
	c.record.hasHistory, c.record.prompted = true, true
	c.replies.clear()
}

// LongFromHost takes the beginning of a line that was too long to keep. One that this does not identify counts as a prompt.
func (c *Conversation) LongFromHost(head []byte) {
	switch m := view(head[:min(len(head), headSize)]); {
	case m.kind() == "control_request" && m.Get("request_id").Exists() && m.Get("request.subtype").Exists():
		c.hostRequested(m, false)
	case m.kind() == "control_response" && m.Get("response.request_id").Exists():
		c.hostReplied(m, false)
	case m.kind() == "user":
		c.prompted()
		c.record.ranCode = true
	default:
		c.prompted()
		c.record.block("a message of the host's was too long to read")
	}
}

// LongFromClaude is LongFromHost for claude's lines. One that it does not identify counts as work until the next result.
func (c *Conversation) LongFromClaude(head []byte) {
	switch m := view(head[:min(len(head), headSize)]); {
	case m.kind() == "control_request" && m.Get("request_id").Exists():
		c.claudeAsked(m)
	case m.kind() == "control_response" && m.Get("response.request_id").Exists():
		c.claudeReplied(m.at("response"), false)
	default:
		c.noteActivity()
		c.turn.begin(c.now())
	}
}

// FromClaude takes a line of claude's, and reports whether the host should get it.
func (c *Conversation) FromClaude(line []byte) (forHost bool) {
	m := view(line)
	kind := m.kind()
	if !c.started && kind != "" {
		if c.started = true; c.invocation.options.has("--agent") {
			c.initialPromptBy = c.now().Add(initialPromptTime)
		}
	}
	switch kind {
	case "stream_event", "tool_progress":
		c.noteActivity()
	case "assistant":
		c.noteActivity()
		c.noteToolCalls(m)
	case "user":
		if c.injector.muted && m.Get("isReplay").Bool() {
			return false
		}
		c.noteActivity()
		c.schedules.noteResults(m, c.now())
		c.noteToolResults(m)
	case "system":
		return c.system(m)
	case "result":
		if m.valid() {
			c.result(m)
		}
	case "conversation_reset":
		c.noteActivity()
		c.deferred = ""
	case "control_request":
		c.claudeAsked(m)
	case "control_cancel_request":
		if m.valid() {
			c.asked.take(m.id("request_id"))
		}
	case "control_response":
		return !m.valid() || c.claudeReplied(m.at("response"), true)
	case "auth_status":
		c.signingIn = m.Get("isAuthenticating").Bool()
		c.record.noteSession(m)
		return !c.injector.muted
	case "active_goal":
		c.record.goal = m.Get("value").IsObject()
	case "keep_alive", "rate_limit_event", "prompt_suggestion", "command_lifecycle", "transcript_mirror":
	default:
		c.noteActivity()
	}
	return true
}

func (c *Conversation) result(m message) {
	c.activity++
	c.schedules.fired(c.turn.began)
	c.turn.answered(c.now())
	c.replies.clear()
	if m.Get("stop_reason").Str == "tool_deferred" {
		c.deferred = cmp.Or(m.id("deferred_tool_use.id"), "unknown")
	}
	if c.record.ranCode {
		c.record.noteLocalCommand(m.text("local_command"))
	}
	if c.invocation.options.has(budgetFlag) {
		c.record.budget.noteResult(m)
	}
}

func (c *Conversation) system(m message) (forHost bool) {
	if !m.valid() {
		return true
	}
	switch m.subtype() {
	case "init":
		c.noteActivity()
		c.turn.begin(c.now())
		c.record.unprompted = c.record.unprompted || !c.record.prompted
		if len(c.record.attempted) > 0 {
			c.record.noteAvailable(m.items("slash_commands"))
		}
		c.record.noteVersion(m)
		c.record.hasHistory = true
		c.record.noteSession(m)
		c.noteMode(m.text("permissionMode"))
		c.replies.clear()
		return true
	case "status":
		c.noteMode(m.text("permissionMode"))
	case "session_state_changed":
		c.turn.stateChanged(m.Get("state").Str == "idle")
	case "background_tasks_changed":
		hadTasks := c.tasks
		c.tasks = false
		for _, task := range m.items("tasks") {
			c.tasks = c.tasks || !task.Get("ambient").Bool()
		}
		if c.tasks != hadTasks {
			c.activity++
		}
	case "commands_changed":
		if c.injector.muted {
			c.commands.withheld(m.at("commands"))
		} else {
			c.commands.shown(m.at("commands"))
			c.replies.clear()
		}
	case "session_writes_lost":
		c.record.block("claude could not write all of its transcript")
		return true
	case "model_refusal_fallback":
		c.record.modelChanged()
	}
	return !c.injector.muted
}

func (c *Conversation) noteMode(mode string) {
	// What a claude says while it is being restored is not yet the session's mode.
	if !c.injector.muted && c.record.permissions.noteMode(mode) {
		c.replies.clear()
	}
}

func (c *Conversation) noteToolCalls(m message) {
	for _, block := range m.items("message.content") {
		if block.kind() == "tool_use" {
			c.record.ranCode = true
			c.schedules.noteCall(block)
		}
	}
}

func (c *Conversation) noteToolResults(m message) {
	if c.deferred != "" && slices.ContainsFunc(m.items("message.content"), func(block message) bool { return block.id("tool_use_id") == c.deferred }) {
		c.deferred = ""
	}
}
