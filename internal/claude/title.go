package claude

import (
	"bytes"
	"cmp"
	"os"
)

// titleWindow is how much is read at each end of a transcript. The SDK's list of sessions reads no more.
const titleWindow = 64 << 10

// Title is the user's name for the chat, or else claude's. It may hold any character. Its cost does not grow with the transcript.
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
	var chosen, guessed string
	window := make([]byte, min(titleWindow, info.Size()))
	for _, offset := range []int64{0, info.Size() - int64(len(window))} {
		n, _ := file.ReadAt(window, offset)
		for line := range bytes.Lines(window[:n]) {
			switch record := view(line); {
			case !bytes.Contains(line, []byte(`-title"`)) || !record.valid():
			case record.kind() == "custom-title":
				chosen = clip(record.Get("customTitle").Str, maxTitleSize)
			case record.kind() == "ai-title":
				guessed = clip(record.Get("aiTitle").Str, maxTitleSize)
			}
		}
	}
	return cmp.Or(chosen, guessed)
}
