package claude

import (
	"bufio"
	"io"
	"maps"
	"os"
	"strings"
	"sync"
	"time"
)

// A Transcript follows what one run's claudes append to their transcripts. It is safe for concurrent use.
// Only Update touches the disk.
type Transcript struct {
	config ConfigFolder

	// reading is held through an Update, and guards the position.
	reading sync.Mutex
	session SessionID
	path    string
	file    os.FileInfo
	// offset is just past the last whole line, or inside a line that is being skipped.
	offset   int64
	skipping bool

	// mu guards what has been read, and is never held during a read.
	mu        sync.Mutex
	schedules schedules
	summary   TranscriptSummary
	changes   changes
}

// A TranscriptSummary is what the current session's transcript says of it. Claude writes a record up to a moment late.
type TranscriptSummary struct {
	// Scheduled is true while a cron or a wake-up has yet to fire. It outlives a change of session, as they do.
	Scheduled bool
	// Title is the user's name for the chat, or else claude's. It may hold any character.
	Title string
	named bool
	// Commands holds the latest use of each slash command, by its name with the slash.
	Commands map[string]CommandUse
	// Records is zero while the session has no transcript.
	Records int
	// AnsweredAt is when a model last replied.
	AnsweredAt time.Time
}

// A CommandUse is one use of a slash command.
type CommandUse struct {
	Args string
	At   time.Time
}

// NewTranscript returns a reader that has read nothing yet.
func NewTranscript(config ConfigFolder) *Transcript {
	return &Transcript{config: config, changes: changes{since: time.Now().Truncate(time.Millisecond)}}
}

// Summary sums up what has been read.
func (t *Transcript) Summary(now time.Time) TranscriptSummary {
	t.mu.Lock()
	defer t.mu.Unlock()
	summary := t.summary
	summary.Scheduled, summary.Commands = t.schedules.pending(now), maps.Clone(summary.Commands)
	return summary
}

// Update reads what has been appended to the session's transcript since the last call. It can block.
// It reports false if there is a transcript that could not be read to its end.
func (t *Transcript) Update(session SessionID) (complete bool) {
	t.reading.Lock()
	defer t.reading.Unlock()
	if session != "" && !session.Is(t.session) {
		if t.readAppended() != nil {
			return false
		}
		t.session, t.path, t.file = session, "", nil
		t.mu.Lock()
		t.summary = TranscriptSummary{}
		t.mu.Unlock()
	}
	return t.readAppended() == nil
}

func (t *Transcript) readAppended() error {
	file, err := t.open()
	if file == nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if !os.SameFile(info, t.file) || info.Size() < t.offset {
		t.offset, t.skipping = 0, false
	}
	t.file = info
	appended := info.Size() - t.offset
	// One byte more, so that an unfinished last line is not taken for an overlong one.
	lines := bufio.NewReaderSize(io.NewSectionReader(file, t.offset, appended), int(min(appended+1, maxTranscriptLine)))
	for {
		line, err := lines.ReadSlice('\n')
		if err == io.EOF {
			return nil
		} else if err != nil && err != bufio.ErrBufferFull {
			return err
		}
		if err == nil && !t.skipping {
			t.note(view(line))
		}
		t.offset, t.skipping = t.offset+int64(len(line)), err != nil
	}
}

// open returns neither a file nor an error while the session has no transcript.
func (t *Transcript) open() (*os.File, error) {
	if t.session == "" {
		return nil, nil
	}
	file, err := os.Open(t.path)
	if !os.IsNotExist(err) {
		return file, err
	}
	if t.path = t.config.transcriptPath(t.session); t.path == "" {
		return nil, nil
	}
	return os.Open(t.path)
}

func (t *Transcript) note(record message) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.summary.Records++
	t.changes.note(record)
	switch record.kind() {
	case "assistant":
		for _, block := range record.items("message.content") {
			t.schedules.noteCall(block)
		}
		// Claude makes up replies of its own, as when it resumes after a slash command.
		if record.Get("message.model").Str != "<synthetic>" {
			t.summary.AnsweredAt = writtenAt(record)
		}
	case "user":
		if record.Get("message.content.0.tool_use_id").Exists() {
			t.schedules.noteResults(record, writtenAt(record))
		} else if !t.summary.noteCommand(record.Get("message.content").Str, record) {
			t.schedules.fired(record.Get("timestamp").Time())
		}
	case "system":
		t.summary.noteCommand(record.Get("content").Str, record)
	case "custom-title":
		t.summary.Title = clip(record.Get("customTitle").Str, maxTitleSize)
		t.summary.named = t.summary.Title != ""
	case "ai-title":
		if !t.summary.named {
			t.summary.Title = clip(record.Get("aiTitle").Str, maxTitleSize)
		}
	}
}

// noteCommand reports whether the text is claude's record of a slash command.
func (s *TranscriptSummary) noteCommand(text string, record message) bool {
	if !strings.HasPrefix(text, "<command-") {
		return false
	}
	name := clip(element(text, "command-name"), maxTitleSize)
	if s.Commands == nil {
		s.Commands = map[string]CommandUse{}
	}
	if _, known := s.Commands[name]; known || len(s.Commands) < maxOpen {
		s.Commands[name] = CommandUse{Args: clip(element(text, "command-args"), maxTitleSize), At: writtenAt(record)}
	}
	return true
}
