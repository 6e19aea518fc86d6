package claude

import (
	"time"

	"claude-leash/lifecycle"
)

const (
	// headSize is how much is read of a line that is too long to keep. Its type and ID come first.
	headSize = 4 << 10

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

// TakeInjected returns the lines that the leash itself has for claude and for the host.
func (c *Conversation) TakeInjected() (forClaude, forHost []byte) {
	forClaude, forHost = c.injector.outbox, c.injector.forHost
	c.injector.outbox, c.injector.forHost = nil, nil
	return forClaude, forHost
}

// DropInjected abandons a checkpoint, so that no more of the leash's lines get between the host's.
func (c *Conversation) DropInjected() { c.injector.queue = nil }

// Mute hides claude's notices from the host until a wake is complete.
func (c *Conversation) Mute() { c.injector.muted = true }

// Muted is true from the start of a park to the end of a wake.
func (c *Conversation) Muted() bool { return c.injector.muted }

// MayHide reports whether claude's next line could be one that the host must not get.
func (c *Conversation) MayHide() bool { return c.injector.muted || c.injector.unanswered > 0 }
