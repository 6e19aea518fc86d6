package wire

import (
	"encoding/json"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"

	"claude-leash/internal/claude/jsonl"
	"claude-leash/internal/claude/session"
)

func serversNamedIn(line []byte) []string {
	var seen record
	var state session.State
	seen.notePrompt(jsonl.View(line))
	seen.tools.Report(&state)
	return state.Uses.Possible
}

func TestAPromptNamesTheSameServersHoweverItIsWritten(t *testing.T) {
	paste := strings.Repeat(`say("a \\", path) // me@host:x`+"\n", 1000)
	for text, want := range map[string][]string{
		"@db:a":                          {"db:a"},
		"\n /mcp__db__ask now":           {"db__ask"},
		"/db:ask " + paste:               {"db:ask"},
		paste + "@db:a\t@web:b and more": {"db:a", "web:b"},
		"é\u00a0@dé:a":                   {"dé:a"},
		`a "text": "/db:ask" \`:          nil,
		paste:                            nil,
	} {
		utf8, _ := json.Marshal(text)
		// Python writes only ASCII, with a space after each colon.
		ascii := strings.NewReplacer("é", `\u00e9`, "\u00a0", `\u00a0`).Replace(string(utf8))
		for _, line := range []string{
			fmt.Sprintf(`{"type":"user","cwd":"/db:ask","message":{"content":%s}}`, utf8),
			fmt.Sprintf(`{"message": {"content": [{"type": "text", "data": "/9j\\"}, {"text": %s, "type": "text"}]}}`, ascii),
		} {
			if got := serversNamedIn([]byte(line)); !slices.Equal(got, want) {
				t.Errorf("%.80q names %q, want %q", line, got, want)
			}
		}
	}
}

func TestALongPromptIsNotCopied(t *testing.T) {
	line := []byte(`{"message":{"content":"` + strings.Repeat(`@override // \"a\"\n`, 1<<16) + `"}}`)
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	serversNamedIn(line)
	runtime.ReadMemStats(&after)
	if allocated := after.TotalAlloc - before.TotalAlloc; allocated > uint64(len(line)/10) {
		t.Errorf("%d bytes were allocated for a line of %d", allocated, len(line))
	}
}
