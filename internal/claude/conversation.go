package claude

import (
	"bytes"
	"time"

	"claude-leash/lifecycle"
)

const (
	// maxOpen bounds each table of things that await a reply. Past it, the session stays at work.
	maxOpen = 1024
	// mergeDoubt is how long to expect another turn when there were more prompts than results:
	// claude may have answered several at once, and not every claude says so.
	mergeDoubt = time.Minute
	// loginTime is how long a user may take in the browser to sign in to an MCP server.
	loginTime = 10 * time.Minute
)

// Conversation follows the wire of one run, across parks and wakes. It is not safe for concurrent use.
type Conversation struct {
	invocation Invocation
	editor     bool
	now        func() time.Time

	started          bool
	activity, spoken uint64
	turn             turn
	tasks            bool
	remote           bool
	signingIn        bool
	loginUntil       time.Time
	overflowed       bool
	schedules        schedules
	// asked holds claude's open requests to the host, and requests the host's to claude.
	asked    map[string]lifecycle.Work
	requests map[string]hostRequest

	record   record
	replies  replyCache
	injector injector
}

// NewConversation follows a claude that was started with this command line.
func NewConversation(invocation Invocation, mode lifecycle.Mode, now func() time.Time) *Conversation {
	return &Conversation{
		invocation: invocation,
		editor:     mode == lifecycle.Editor,
		now:        now,
		remote:     invocation.options.has("--remote-control"),
		asked:      map[string]lifecycle.Work{},
		requests:   map[string]hostRequest{},
		record:     record{history: history{hasHistory: invocation.resumes()}},
	}
}

// Session is the ID that the wire last showed.
func (c *Conversation) Session() SessionID { return c.record.session }

// Wire sums up what has passed.
func (c *Conversation) Wire() lifecycle.Wire {
	return lifecycle.Wire{Work: c.work(), Stirs: c.activity, Spoken: c.spoken, Started: c.started, Blank: !c.record.hasHistory}
}

func (c *Conversation) work() lifecycle.Work {
	now := c.now()
	work := c.turn.work(now) |
		lifecycle.WorkTask.When(c.tasks) |
		lifecycle.WorkRemote.When(c.remote) |
		lifecycle.WorkLogin.When(c.signingIn || now.Before(c.loginUntil)) |
		lifecycle.WorkSchedule.When(c.schedules.pending(now)) |
		lifecycle.WorkRequest.When(len(c.requests) > 0) |
		lifecycle.WorkUnseen.When(c.overflowed)
	for _, kind := range c.asked {
		work |= kind
	}
	return work
}

// noteActivity resets the idle clock. Within a turn there is no need, and the summary stays the same.
func (c *Conversation) noteActivity() {
	if !c.turn.running() {
		c.activity++
	}
}

// FromHost takes a line that is being delivered to claude.
func (c *Conversation) FromHost(line []byte) {
	m := view(line)
	switch m.kind() {
	case "user":
		c.prompted()
		c.record.notePrompt(m)
	case "control_request":
		c.hostRequested(m)
	case "control_response":
		c.hostReplied(m)
	case "control_cancel_request":
		if id := m.id("request_id"); m.valid() && !c.requests[id].rule.action.lasts() {
			delete(c.requests, id)
		}
	case "keep_alive":
	default:
		if len(bytes.TrimSpace(line)) > 0 {
			c.noteActivity()
			c.record.block("a message that the leash does not know")
		}
	}
}

func (c *Conversation) prompted() {
	c.spoken++
	c.turn.prompted(c.now())
	c.record.hasHistory, c.record.prompted = true, true
	c.replies.clear()
}

func (c *Conversation) hostReplied(m message) {
	id := m.id("response.request_id")
	kind, open := c.asked[id]
	if !open || !m.valid() {
		return
	}
	delete(c.asked, id)
	if kind == lifecycle.WorkQuestion {
		c.spoken++
	}
	c.record.permissions.noteAnswer(m, &c.record)
}

// Uninspected takes the place of a line that was too long to read. It counts as work until the next result.
func (c *Conversation) Uninspected(fromHost bool) {
	if fromHost {
		c.prompted()
		c.record.block("a message too long to inspect")
	} else {
		c.noteActivity()
		c.turn.begin(c.now())
	}
}

// FromClaude takes a line of claude's, and reports whether the host should get it.
func (c *Conversation) FromClaude(line []byte) (forHost bool) {
	m := view(line)
	kind := m.kind()
	c.started = c.started || kind != ""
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
	case "system":
		return c.system(m)
	case "result":
		if m.valid() {
			c.activity++
			c.schedules.fired(c.turn.began)
			c.turn.answered(c.now())
			c.replies.clear()
		}
	case "control_request":
		c.claudeAsked(m)
	case "control_cancel_request":
		if m.valid() {
			delete(c.asked, m.id("request_id"))
		}
	case "control_response":
		return !m.valid() || c.claudeReplied(m.at("response"))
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

func (c *Conversation) system(m message) (forHost bool) {
	if !m.valid() {
		return true
	}
	switch m.subtype() {
	case "init":
		c.noteActivity()
		c.turn.begin(c.now())
		c.record.unprompted = c.record.unprompted || !c.record.prompted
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
	case "session_writes_lost":
		c.record.block("a transcript that could not be written")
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

func (c *Conversation) claudeAsked(m message) {
	kind := lifecycle.WorkQuestion
	switch m.at("request").subtype() {
	// These go to the host's code, not to its user, and a status poll can cause them.
	case "mcp_message", "hook_callback", "oauth_token_refresh", "host_auth_token_refresh":
		kind = lifecycle.WorkRequest
	default:
		c.noteActivity()
	}
	if c.overflowed = c.overflowed || len(c.asked) >= maxOpen; !c.overflowed {
		c.asked[m.id("request_id")] = kind
	}
}

// Gone says that claude's process has ended, and with it all that it had under way.
func (c *Conversation) Gone() {
	c.turn, c.tasks, c.signingIn, c.schedules = turn{}, false, false, schedules{}
	clear(c.asked)
	clear(c.requests)
	c.injector = injector{serial: c.injector.serial}
}
