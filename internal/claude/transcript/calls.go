package transcript

import (
	"slices"
	"strings"
	"sync"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/jsonl"
	"claude-leash/lifecycle/ownership"
)

// CallLog tells from a run's transcripts when claude may have run a command. It reads them only when it is asked,
// which is rare. It is safe for concurrent use, and its zero value is ready.
type CallLog struct {
	// mu guards sessions and blank, and is never held during a read.
	mu       sync.Mutex
	sessions []claude.SessionID
	blank    bool

	reading sync.Mutex
	files   map[claude.SessionID]*callFile
}

// callFile is what has been read of one transcript.
type callFile struct {
	tail
	calls []ownership.Call
	// open has the index of each call that has no result yet, by its ID.
	open     map[string]int
	lastTime time.Time
}

// Follow names the run's present session. A blank one has had no prompt, and so has no transcript.
func (l *CallLog) Follow(session claude.SessionID, blank bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.blank = blank
	if session != "" && (len(l.sessions) == 0 || !l.sessions[len(l.sessions)-1].Is(session)) {
		l.sessions = append(slices.DeleteFunc(slices.Clone(l.sessions), session.Is), session)
	}
}

// Read lists the calls made since a time, oldest first. It can block.
// recorded is when claude last wrote the present session's transcript, or zero if it has not since then.
func (l *CallLog) Read(config claude.ConfigFolder, since time.Time) (calls []ownership.Call, recorded time.Time) {
	l.mu.Lock()
	sessions, blank := l.sessions, l.blank
	l.mu.Unlock()

	l.reading.Lock()
	defer l.reading.Unlock()
	if l.files == nil {
		l.files = map[claude.SessionID]*callFile{}
	}
	for _, session := range sessions {
		file := l.files[session]
		if file == nil {
			file = &callFile{tail: tail{config: config, session: session}}
			l.files[session] = file
		}
		// A call whose result is too long to read stays open.
		recorded, _ = file.read(since, file.restart, func(record jsonl.Message) { file.note(record, since) })
		calls = append(calls, file.calls...)
	}
	slices.SortStableFunc(calls, func(a, b ownership.Call) int { return a.From.Compare(b.From) })
	if blank {
		recorded = time.Now()
	}
	return calls, recorded
}

func (f *callFile) restart() { *f = callFile{tail: f.tail, open: map[string]int{}} }

func (f *callFile) note(record jsonl.Message, since time.Time) {
	written := record.Get("timestamp").Time()
	if written.Before(since) {
		return
	}
	// A timestamp is cut to the millisecond.
	until := written.Add(time.Millisecond)
	// A line typed after "!", and a skill, run their commands first and are recorded afterwards.
	if text := record.Get("message.content").Str; strings.HasPrefix(text, "<bash-") || strings.HasPrefix(text, "<command-message>") {
		from := f.lastTime
		if from.IsZero() {
			from = since
		}
		f.calls = append(f.calls, ownership.Call{Span: ownership.Span{From: from, To: until}, Background: strings.Contains(text, "background")})
	}
	for _, block := range record.Items("message.content") {
		switch block.Kind() {
		case "tool_use":
			// Any tool of claude's own counts, so that subagents and tools yet to come are covered.
			if name := block.Get("name").Str; !strings.HasPrefix(name, "mcp__") {
				f.open[block.ID("id")] = len(f.calls)
				f.calls = append(f.calls, ownership.Call{
					Span: ownership.Span{From: written}, Background: block.Get("input.run_in_background").Bool(), OneCommand: name == "Bash",
				})
			}
		case "tool_result":
			if at, found := f.open[block.ID("tool_use_id")]; found {
				delete(f.open, block.ID("tool_use_id"))
				f.calls[at].To = until
				f.calls[at].Background = f.calls[at].Background || leavesTask(record.At("toolUseResult"))
			}
		}
	}
	f.lastTime = written
}

// leavesTask reports whether a tool's result names a task or a subagent that runs on.
func leavesTask(result jsonl.Message) bool {
	return slices.ContainsFunc([]string{"backgroundTaskId", "taskId", "isAsync", "teammate_id"}, func(field string) bool { return result.Get(field).Exists() })
}
