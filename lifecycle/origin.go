package lifecycle

import (
	"slices"
	"time"
)

// Origin is the part of claude that started a process.
type Origin int

const (
	// OriginOther is anything unknown.
	OriginOther Origin = iota
	OriginHook
	OriginBash
	// OriginServer is an MCP server, or what one has started.
	OriginServer
)

// forkDelay is how long after a command has returned its daemon may still be forking.
const forkDelay = 2 * time.Second

// Span is a stretch of time. Without To, it has not ended.
type Span struct{ From, To time.Time }

func (s Span) overlaps(other Span) bool {
	return (s.To.IsZero() || !other.From.After(s.To)) && (other.To.IsZero() || !s.From.After(other.To))
}

// Call is one use of a tool that can run a command.
type Call struct {
	Span
	// Background is true if the call has left a task running.
	Background bool
	// OneCommand is true of a call of the Bash tool itself. A subagent's call can run many commands.
	OneCommand bool
}

// aftermath is the span in which what the call started can start processes of its own.
func (c Call) aftermath() Span {
	if c.Background || c.To.IsZero() {
		return Span{From: c.From}
	}
	return Span{c.From, c.To.Add(forkDelay)}
}

// History lists the session's calls, oldest first. It returns false if claude keeps no record of them.
type History func() ([]Call, bool)

// originByBirth is for an orphan that has left its session, and whose environment says nothing.
// If that has been wiped, doubt makes it the Bash tool's.
// Only proof that it is the Bash tool's is final, because claude records a call up to a moment late.
func (c *Classifier) originByBirth(orphan *Descendant, history History) (origin Origin, tentative bool) {
	// What has lived through a park was spared then.
	if orphan.Wiped && (orphan.Born.To.Before(c.claudeBorn) || c.claudeChangedFilter && !orphan.FilterChanged) {
		return OriginBash, false
	}
	calls, known := history()
	// A call ends with its claude, whether or not a result was recorded.
	calls = slices.DeleteFunc(slices.Clone(calls), func(call Call) bool { return call.From.Before(c.claudeBorn) })
	switch {
	case slices.ContainsFunc(calls, func(call Call) bool { return call.overlaps(orphan.Born) }):
		return OriginBash, false
	case orphan.FilterChanged:
		return OriginOther, true
	case slices.ContainsFunc(calls, func(call Call) bool { return call.aftermath().overlaps(orphan.Born) }),
		slices.ContainsFunc(c.unseenExits, orphan.Born.overlaps):
		return OriginBash, false
	case orphan.Wiped && !known:
		return OriginBash, true
	}
	return OriginOther, true
}
