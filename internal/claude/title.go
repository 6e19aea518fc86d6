package claude

import (
	"bytes"
	"encoding/json"
	"os"
	"strings"
)

// titleWindow is how much is read at each end of a transcript. The SDK's list of sessions reads no more.
const titleWindow = 64 << 10

// Title is the chat's title, if it has one. Its cost does not grow with the transcript.
func (f ConfigFolder) Title(id SessionID) string {
	file, err := os.Open(f.transcriptPath(id))
	if err != nil {
		return ""
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return ""
	}
	var transcript Transcript
	window := make([]byte, min(titleWindow, info.Size()))
	for _, offset := range []int64{0, info.Size() - int64(len(window))} {
		n, _ := file.ReadAt(window, offset)
		for line := range bytes.Lines(window[:n]) {
			if bytes.Contains(line, []byte(`-title"`)) && json.Valid(line) && strings.HasSuffix(view(line).kind(), "-title") {
				transcript.note(view(line))
			}
		}
	}
	return transcript.summary.Title
}
