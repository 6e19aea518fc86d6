package tui

import "time"

// Key is a key press, whichever way the terminal encoded it. Char is in lower case.
type Key struct {
	Char      rune
	Ctrl, Alt bool
}

// Keys that have a name.
var (
	KeyEnter  = Key{Char: '\r'}
	KeyEscape = Key{Char: '\x1b'}
)

// Shortcuts follows the default keys that change a session and leave no trace in its transcript.
type Shortcuts struct {
	// Stashed is true from Ctrl-S until the next Enter, which brings the stash back into the box.
	Stashed bool
	// pickerAt is when the model picker was last opened, and rewindAt when a point to rewind to was last chosen.
	pickerAt, rewindAt time.Time
	toggled            bool
	// sentText is true once Enter has followed text.
	typedText, sentText bool
	// escapes counts the presses of Esc since the last text. The second opens the list of points to rewind to.
	escapes int
}

// Note takes a key press. The zero Key is one that is not known, such as an arrow.
func (s *Shortcuts) Note(key Key, now time.Time) {
	switch key {
	case Key{Char: 's', Ctrl: true}:
		s.Stashed = true
	case Key{Char: 'p', Alt: true}:
		s.pickerAt = now
	case Key{Char: 't', Alt: true}, Key{Char: 'o', Alt: true}:
		s.toggled = true
	case KeyEscape:
		s.escapes++
	case KeyEnter:
		if s.escapes >= 2 {
			s.rewindAt = now
		}
		s.Stashed, s.escapes, s.sentText = false, 0, s.typedText
	}
}

// NoteText takes characters that were typed or pasted.
func (s *Shortcuts) NoteText() { s.escapes, s.typedText = 0, true }
