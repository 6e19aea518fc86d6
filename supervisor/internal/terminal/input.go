package terminal

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"

	"claude-leash/internal/claude/tui"
)

// input is one key, a part of a paste, or noise. Its bytes are valid only during the call that gets it.
type input struct {
	bytes []byte
	// noise is what a terminal sends by itself: focus changes, mouse motion and replies to queries.
	noise bool
	key   tui.Key
	// text is what the key types, if anything.
	text string
}

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	// oldMouse starts a mouse report that ends in three raw bytes.
	oldMouse       = "\x1b[M"
	oldMouseLength = len(oldMouse) + 3
	// ss3 starts a cursor or function key that ends in one more byte.
	ss3 = "\x1bO"
)

// inputParser splits a terminal's input into pieces. The pieces and pending always add up to all that it was fed.
type inputParser struct {
	state scanState
	// pending is a sequence or a character that has begun and not ended.
	pending []byte
	pasting bool
	// pasteEndSeen is how many bytes of pasteEnd the paste ends in so far.
	pasteEndSeen int
	// pasteTail is the end of the paste so far, if that may be the start of pasteEnd or of a character.
	pasteTail string
}

func (p *inputParser) feed(chunk []byte, emit func(input)) {
	for len(chunk) > 0 {
		length := 1
		switch b := chunk[0]; {
		case p.pasting:
			length = p.pasted(chunk)
			emit(input{bytes: chunk[:length], key: tui.Key{Char: tui.Text}, text: p.pastedText(chunk[:length])})
		case b == escape || p.inSequence():
			p.extend(b, emit)
		default:
			p.extendCharacter(b, emit)
		}
		chunk = chunk[length:]
	}
}

func (p *inputParser) inSequence() bool { return len(p.pending) > 0 && p.pending[0] == escape }

// expire takes a sequence whose end has not come for a key, such as Esc.
func (p *inputParser) expire(emit func(input)) {
	if len(p.pending) == 0 {
		return
	}
	unfinished := input{bytes: p.pending, key: tui.Key{Char: tui.Unknown}}
	switch {
	case !p.inSequence():
		unfinished.key, unfinished.text = tui.Key{Char: tui.Text}, string(p.pending)
	case len(p.pending) == 1:
		unfinished.key = tui.Key{Char: tui.Escape}
	}
	p.state, p.pending = ground, p.pending[:0]
	emit(unfinished)
}

// between reports whether the input so far ends between two pieces.
func (p *inputParser) between() bool { return len(p.pending) == 0 && !p.pasting }

// pasted returns how much of the chunk belongs to the paste.
func (p *inputParser) pasted(chunk []byte) int {
	for i, b := range chunk {
		if b != pasteEnd[p.pasteEndSeen] {
			p.pasteEndSeen = 0
		}
		if b == pasteEnd[p.pasteEndSeen] {
			p.pasteEndSeen++
		}
		if p.pasteEndSeen == len(pasteEnd) {
			p.pasting, p.pasteEndSeen = false, 0
			return i + 1
		}
	}
	return len(chunk)
}

// pastedText takes the bytes that pasted has counted, and returns whole characters.
func (p *inputParser) pastedText(part []byte) string {
	text := p.pasteTail + string(part)
	p.pasteTail = ""
	if !p.pasting {
		return strings.TrimSuffix(text, pasteEnd)
	}
	end := len(text) - p.pasteEndSeen
	for start := max(end-utf8.UTFMax, 0); start < end; start++ {
		if !utf8.FullRuneInString(text[start:]) {
			end = start
		}
	}
	p.pasteTail = text[end:]
	return text[:end]
}

func (p *inputParser) extendCharacter(b byte, emit func(input)) {
	if utf8.RuneStart(b) {
		p.expire(emit)
	}
	p.pending = append(p.pending, b)
	if !utf8.FullRune(p.pending) {
		return
	}
	char, _ := utf8.DecodeRune(p.pending)
	piece := input{bytes: p.pending, key: plainKey(char)}
	if !isControl(b) {
		piece.text = string(p.pending)
	}
	p.pending = p.pending[:0]
	emit(piece)
}

func (p *inputParser) extend(b byte, emit func(input)) {
	if b == escape && p.state != inString {
		p.expire(emit)
	}
	p.pending, p.state = append(p.pending, b), p.state.next(b)
	switch {
	case bytes.HasPrefix(p.pending, []byte(oldMouse)) && len(p.pending) < oldMouseLength, string(p.pending) == ss3:
	case p.state == ground || p.state == inEscape:
		whole := classify(p.pending)
		p.pasting = string(p.pending) == pasteStart
		p.state, p.pending = ground, p.pending[:0]
		emit(whole)
	case len(p.pending) >= maxSequence:
		p.expire(emit)
	}
}

func classify(sequence []byte) input {
	piece := input{bytes: sequence, key: tui.Key{Char: tui.Unknown}}
	var c csi
	isCSI := c.parse(sequence) == len(sequence)
	switch {
	case bytes.HasPrefix(sequence, []byte(oldMouse)):
		button := int(sequence[len(oldMouse)]) - ' '
		piece.noise, piece.key = isMotion(button), mouseKey(button)
	case len(sequence) == 2:
		key := plainKey(rune(sequence[1]))
		piece.key = tui.Key{Char: key.Char, Mods: key.Mods | tui.Alt}
		if unicode.IsUpper(rune(sequence[1])) {
			piece.key.Mods |= tui.Shift
		}
	case bytes.HasPrefix(sequence, []byte(ss3)):
		piece.key = namedKey(letterKeys[sequence[2]], 0)
	case isCSI && isReport(c), !isCSI && isStringReply(sequence):
		piece.noise = true
	case string(sequence) == pasteStart:
		piece.key = tui.Key{Char: tui.Text}
	case isCSI && c.marker == '<' && (c.final == 'M' || c.final == 'm'):
		piece.key = mouseKey(c.numbers[0])
	case !isCSI || c.marker != 0 || c.intermediate != 0:
	case c.final == 'u':
		piece.key, piece.text = encodedKey(rune(c.numbers[0]), c.numbers[1])
	case c.final == '~' && c.numbers[0] == 27:
		piece.key, piece.text = encodedKey(rune(c.numbers[2]), c.numbers[1])
	case c.final == '~':
		piece.key = namedKey(numberKeys[c.numbers[0]], c.numbers[1])
	case c.final == 'Z':
		piece.key = tui.Key{Char: tui.Tab, Mods: tui.Shift}
	default:
		piece.key = namedKey(letterKeys[c.final], c.numbers[1])
	}
	return piece
}

// isMotion is true of the mouse code for a move with no button down. The bits that it leaves out are modifier keys.
func isMotion(code int) bool { return code&^0b11100 == 35 }

func isReport(c csi) bool {
	switch c.marker {
	case '<':
		return (c.final == 'M' || c.final == 'm') && c.count == 3 && isMotion(c.numbers[0])
	case '?':
		// The cursor's position, device attributes, the kitty keyboard's flags, the theme, a mode.
		return strings.IndexByte("Rcun", c.final) >= 0 || c.intermediate == '$' && c.final == 'y'
	case '>':
		return c.final == 'c'
	case 0:
		switch c.final {
		case 'I', 'O':
			return c.count == 0
		case 'R':
			// In the first row, a cursor report can be F3 with a modifier.
			return c.count == 2 && (c.numbers[0] != 1 || c.numbers[1] < 2 || c.numbers[1] > 16)
		case 'n':
			return c.count == 1
		case 't':
			return c.count == 3
		case 'y':
			return c.intermediate == '$'
		}
	}
	return false
}

// isStringReply tells a reply from Alt-] or Alt-P with more keys behind it.
func isStringReply(sequence []byte) bool {
	if !bytes.HasSuffix(sequence, []byte("\x1b\\")) && !bytes.HasSuffix(sequence, []byte{bell}) {
		return false
	}
	if number, isOSC := bytes.CutPrefix(sequence, []byte("\x1b]")); isOSC {
		rest := bytes.TrimLeft(number, "0123456789")
		return len(rest) < len(number) && rest[0] == ';'
	}
	for _, start := range [...]string{"\x1bP>|", "\x1bP!|", "\x1bP0$r", "\x1bP1$r", "\x1bP0+r", "\x1bP1+r", "\x1b_G"} {
		if bytes.HasPrefix(sequence, []byte(start)) {
			return true
		}
	}
	return false
}

func isControl(b byte) bool { return b < ' ' || b == 0x7f }
