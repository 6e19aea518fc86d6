package transcript

import (
	"bufio"
	"bytes"
	"os"
	"strings"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/jsonl"
)

// askedSideQuestion reports whether /btw was used in the session since that time. Claude keeps the answers only in
// memory, and the question only in the prompt history, which all sessions share.
func askedSideQuestion(config claude.ConfigFolder, id claude.SessionID, since time.Time) bool {
	file, err := os.Open(config.Join("history.jsonl"))
	if err != nil {
		return false
	}
	defer file.Close()
	for lines := bufio.NewReader(file); ; {
		line, err := lines.ReadBytes('\n')
		if bytes.Contains(line, []byte("/btw ")) {
			entry := jsonl.View(line)
			words := strings.Fields(entry.Get("display").Str)
			ours := id.Is(claude.ParseSessionID(entry.Get("sessionId").Str)) && entry.Get("timestamp").Int() >= since.UnixMilli()
			if ours && len(words) > 1 && words[0] == "/btw" {
				return true
			}
		}
		if err != nil {
			return false
		}
	}
}
