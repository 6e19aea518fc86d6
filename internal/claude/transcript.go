package claude

import (
	"strings"
	"sync"
	"time"

	"claude-leash/lifecycle"
)

// A Transcript follows what one run's claudes append to their transcripts. Claude writes a record up to a moment late.
// It is safe for concurrent use.
type Transcript struct {
	// reading is held through an update, and guards tail.
	reading sync.Mutex
	tail    tail

	// mu guards what has been read, and is never held during a read. Only used ends with a change of session.
	mu        sync.Mutex
	used      bool
	schedules schedules
	changes   changes
}

// NewTranscript returns a reader that has read nothing yet.
func NewTranscript(config ConfigFolder) *Transcript {
	return &Transcript{tail: tail{config: config}, changes: changes{since: time.Now().Truncate(time.Millisecond)}}
}

// Used reports whether a record of the current session has been read. It does not block.
func (t *Transcript) Used() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.used
}

// Work is the work that only the transcript shows. It can block.
// A deep probe follows all activity, so any other has to read only to see a schedule end.
func (t *Transcript) Work(session SessionID, deep bool) lifecycle.Work {
	if !deep && !t.scheduled(time.Now()) {
		return 0
	}
	complete := t.update(session)
	return lifecycle.WorkSchedule.When(t.scheduled(time.Now())) | lifecycle.WorkUnseen.When(!complete)
}

func (t *Transcript) scheduled(now time.Time) bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.schedules.pending(now)
}

// update reads what has been appended since the last call, and reports whether it came to the end.
func (t *Transcript) update(session SessionID) (complete bool) {
	t.reading.Lock()
	defer t.reading.Unlock()
	_, err := t.tail.read(time.Time{}, func() {}, t.note)
	if err == nil && session != "" && !session.Is(t.tail.session) {
		t.tail = tail{config: t.tail.config, session: session}
		t.mu.Lock()
		t.used = false
		t.mu.Unlock()
		_, err = t.tail.read(time.Time{}, func() {}, t.note)
	}
	return err == nil
}

func (t *Transcript) note(record message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used = true
	t.changes.note(record)
	switch kind := record.kind(); {
	case kind == "assistant":
		for _, block := range record.items("message.content") {
			t.schedules.noteCall(block)
		}
	case kind != "user":
	case record.Get("message.content.0.tool_use_id").Exists():
		t.schedules.noteResults(record, writtenAt(record))
	case !strings.HasPrefix(record.Get("message.content").Str, "<command-"):
		t.schedules.fired(record.Get("timestamp").Time())
	}
}
