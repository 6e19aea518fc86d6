package transcript

import (
	"bytes"
	"cmp"
	"os"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/jsonl"
)

// titleWindow is how much is read at each end of a transcript. The SDK's list of sessions reads no more.
const titleWindow = 64 << 10

// Title is the user's name for the chat, or else claude's. It may hold any character. Its cost does not grow with the transcript.
func Title(config claude.ConfigFolder, id claude.SessionID) string {
	file, err := os.Open(config.TranscriptPath(id))
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	var chosen, guessed string
	window := make([]byte, min(titleWindow, info.Size()))
	for _, offset := range []int64{0, info.Size() - int64(len(window))} {
		n, _ := file.ReadAt(window, offset)
		for line := range bytes.Lines(window[:n]) {
			switch record := jsonl.View(line); {
			case !bytes.Contains(line, []byte(`-title"`)) || !record.Valid():
			case record.Kind() == "custom-title":
				chosen = jsonl.Clip(record.Get("customTitle").Str, maxTitleSize)
			case record.Kind() == "ai-title":
				guessed = jsonl.Clip(record.Get("aiTitle").Str, maxTitleSize)
			}
		}
	}
	return cmp.Or(chosen, guessed)
}
