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

const (
	// maxTranscriptLine is more than a model can write in one reply. Longer lines hold images or a tool's output, and are skipped.
	maxTranscriptLine = 1 << 20
	maxTitleSize      = 1 << 10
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

// writtenAt takes a record without a time for a new one.
func writtenAt(record message) time.Time {
	if at := record.Get("timestamp").Time(); !at.IsZero() {
		return at
	}
	return time.Now()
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

func element(text, tag string) string {
	_, text, _ = strings.Cut(text, "<"+tag+">")
	text, _, _ = strings.Cut(text, "</"+tag+">")
	return strings.TrimSpace(text)
}

// clip copies at most size bytes of whole characters.
func clip(text string, size int) string {
	return strings.Clone(strings.ToValidUTF8(text[:min(len(text), size)], ""))
}

// transcriptPath searches every project, because claude moves a transcript when it enters a worktree.
// It returns "" if there is none.
func (f ConfigFolder) transcriptPath(id SessionID) string {
	projects, _ := os.ReadDir(f.Join("projects"))
	for _, project := range projects {
		path := f.Join("projects", project.Name(), string(id)+".jsonl")
		if file, err := os.Stat(path); err == nil && file.Mode().IsRegular() && file.Size() > 0 {
			return path
		}
	}
	return ""
}

// HasTranscript reports whether the session has a conversation on disk.
func (f ConfigFolder) HasTranscript(id SessionID) bool { return f.transcriptPath(id) != "" }
