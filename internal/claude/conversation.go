package claude

import (
	"bytes"
	"cmp"
	"slices"
	"strconv"
	"time"

	"claude-leash/lifecycle"
)

const (
	// maxOpen bounds each table of things that await a reply, and maxOpenSize the host's requests among them.
	maxOpen     = 1024
	maxOpenSize = 16 << 20
	// headSize is how much is read of a line that is too long to keep. Its type and ID come first.
	headSize = 4 << 10
	// mergeDoubt is how long to expect another turn when there were more prompts than results:
	// claude may have answered several at once, and not every claude says so.
	mergeDoubt = time.Minute
	// loginTime is how long a user may take in the browser to sign in to an MCP server.
	loginTime         = 10 * time.Minute
	initialPromptTime = 5 * time.Second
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
	// initialPromptBy is when an agent that has an initial prompt will have begun on it.
	initialPromptBy time.Time
	loginUntil      time.Time
	schedules       schedules
	// deferred is the tool call that a hook has deferred. A resume would run it.
	deferred string
	// asked holds claude's open requests to the host, and requests the host's to claude.
	asked        pending[claudeRequest]
	requests     pending[hostRequest]
	requestBytes int
	// closing is true once the run is ending. changeLost says that a choice of the user's has come too late for it.
	closing, changeLost bool

	record   record
	commands commandList
	injector injector

	replies replyCache
	// stamp is that of the settings files, in config and launchFolder, for which the replies hold.
	stamp        uint64
	config       ConfigFolder
	launchFolder string
}

// NewConversation follows a claude that was started with this command line.
func NewConversation(invocation Invocation, mode lifecycle.Mode, now func() time.Time) *Conversation {
	return &Conversation{
		invocation: invocation,
		editor:     mode == lifecycle.Editor,
		now:        now,
		remote:     invocation.options.has("--remote-control"),
		record:     record{history: history{hasHistory: invocation.resumes()}, budget: budget{startKnown: !invocation.resumes()}},
	}
}

// Session is the ID that the wire last showed.
func (c *Conversation) Session() SessionID { return c.record.session }

// Wire sums up what has passed.
func (c *Conversation) Wire() lifecycle.Wire {
	return lifecycle.Wire{Work: c.work(), Stirs: c.activity, Spoken: c.spoken, Started: c.started, Blank: !c.record.hasHistory, ChangeLost: c.changeLost}
}

func (c *Conversation) work() lifecycle.Work {
	now := c.now()
	work := c.turn.work(now) |
		lifecycle.WorkTask.When(c.tasks) |
		lifecycle.WorkRemote.When(c.remote) |
		lifecycle.WorkLogin.When(c.signingIn || now.Before(c.loginUntil)) |
		lifecycle.WorkSchedule.When(c.schedules.pending(now)) |
		lifecycle.WorkStarting.When(!c.record.hasHistory && now.Before(c.initialPromptBy)) |
		lifecycle.WorkDeferred.When(c.deferred != "") |
		lifecycle.WorkRequest.When(c.requests.count() > 0) |
		lifecycle.WorkUnseen.When(c.asked.untracked > 0)
	for _, open := range c.asked.byID {
		work |= open.work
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

// Closing says that the run is ending, so that what the host sets from now on is lost.
func (c *Conversation) Closing() {
	c.closing = true
	for _, open := range c.requests.byID {
		c.changeLost = c.changeLost || open.row.chosen
	}
}

// Gone says that claude's process has ended, and with it all that it had under way.
func (c *Conversation) Gone() {
	c.turn, c.tasks, c.signingIn, c.schedules = turn{}, false, false, schedules{}
	c.asked, c.requests, c.requestBytes = pending[claudeRequest]{}, pending[hostRequest]{}, 0
	c.injector = injector{serial: c.injector.serial, muted: c.injector.muted}
}
