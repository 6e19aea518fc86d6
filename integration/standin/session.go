package main

import (
	"cmp"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"time"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

func (c *claude) transcriptPath(session string) string {
	return filepath.Join(spec.TranscriptDir(c.configDir, c.dir), url.PathEscape(session)+".jsonl")
}

// chooseSession returns the session that the arguments ask for, and its conversation so far.
func (c *claude) chooseSession() (session string, history []spec.Object) {
	fresh := cmp.Or(c.args.value("--session-id"), spec.NewUUID())
	source := c.args.value("--resume")
	if c.args.has("--continue") {
		// The real one, too, first registers an ID that it then drops.
		c.session = fresh
		c.register("")
		source = c.latestSession()
	}
	if source == "" {
		if _, err := os.Stat(c.transcriptPath(fresh)); err == nil {
			fail("stand-in: session " + fresh + " exists already")
		}
		return fresh, nil
	}
	transcript, err := os.ReadFile(c.transcriptPath(source))
	if err != nil {
		fail("stand-in: no conversation has the ID " + source)
	}
	for line := range strings.Lines(string(transcript)) {
		if message := gjson.Get(line, "message"); message.IsObject() && gjson.Valid(line) {
			history = append(history, decode[spec.Object](message.Raw))
		}
	}
	if c.args.has("--fork-session") {
		return fresh, history
	}
	return source, history
}

func (c *claude) latestSession() string {
	entries, _ := os.ReadDir(spec.TranscriptDir(c.configDir, c.dir)) // no folder, no sessions
	var latest string
	var latestTime time.Time
	for _, entry := range entries {
		if info, err := entry.Info(); err == nil && info.ModTime().After(latestTime) {
			latest, latestTime = strings.TrimSuffix(entry.Name(), ".jsonl"), info.ModTime()
		}
	}
	return latest
}

func (c *claude) enterSession(session string, history []spec.Object) {
	c.mu.Lock()
	c.session, c.history = session, history
	c.detectOverlap()
	if _, err := os.Stat(c.transcriptPath(session)); err == nil {
		c.record(spec.Object{"type": "mode"})
	} else {
		for _, message := range history {
			c.record(spec.Object{"type": message["role"], "message": message})
		}
	}
	c.mu.Unlock()
	c.register("idle")
}

// detectOverlap takes a lock that the kernel holds exactly as long as this process has the session.
func (c *claude) detectOverlap() {
	sandbox := os.Getenv(spec.SandboxVar)
	if sandbox == "" {
		return
	}
	if c.sessionFile != nil {
		c.sessionFile.Close()
	}
	var err error
	c.sessionFile, err = os.Create(spec.MarkPath(sandbox, "session-"+url.PathEscape(c.session)))
	if err == nil && syscall.FcntlFlock(c.sessionFile.Fd(), syscall.F_SETLK, &syscall.Flock_t{Type: syscall.F_WRLCK}) != nil {
		note(spec.Event{Kind: spec.Overlapped})
	}
}

// record appends to the transcript. The caller holds c.mu.
func (c *claude) record(entry spec.Object) {
	entry["sessionId"], entry["pid"] = c.session, os.Getpid()
	entry["timestamp"] = time.Now().UTC()
	appendLine(c.transcriptPath(c.session), spec.JSON(entry))
}

// remember adds a message to the conversation.
func (c *claude) remember(message spec.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, message)
	c.record(spec.Object{"type": message["role"], "message": message})
}

// rememberResult adds a tool's result, with the fields that the wire carries as tool_use_result.
func (c *claude) rememberResult(message, outcome spec.Object) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.history = append(c.history, message)
	c.record(spec.Object{"type": "user", "message": message, "toolUseResult": outcome})
}

func (c *claude) sessionID() string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.session
}
