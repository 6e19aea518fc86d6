package session

import (
	"os"
	"strconv"
	"strings"
	"time"
)

// NoteHeading begins the note on changed files. It also marks that note in a transcript.
const NoteHeading = "Since you last saw them, these files have changed on disk:"

// SeenFiles are the files that the model last saw by editing them. A running claude tells the model
// when one changes. A resume takes whatever is on disk as seen, and the model could then overwrite the user's work.
type SeenFiles struct {
	Paths []string
	// CheckedAt is when claude last looked for changes.
	CheckedAt time.Time
}

// Note is what a woken claude has to tell the model, or empty if no file has changed. It reads the disk.
func (f SeenFiles) Note() string {
	var changed []string
	for _, path := range f.Paths {
		file, err := os.Stat(path)
		if err == nil && file.ModTime().After(f.CheckedAt) {
			changed = append(changed, strconv.Quote(path))
		}
	}
	if changed == nil {
		return ""
	}
	return NoteHeading + " " + strings.Join(changed, ", ") + ". Read each again before you rely on it or write to it, and keep the changes."
}
