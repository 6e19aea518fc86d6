package claude

import (
	"strings"
	"time"
)

const (
	// maxTranscriptLine is more than a model can write in one reply. Longer lines hold images or a tool's output, and are skipped.
	maxTranscriptLine = 1 << 20
	maxTitleSize      = 1 << 10
)

// writtenAt takes a record without a time for a new one.
func writtenAt(record message) time.Time {
	if at := record.Get("timestamp").Time(); !at.IsZero() {
		return at
	}
	return time.Now()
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
