package tty

import (
	"bytes"
	"strings"
	"unicode"

	"claude-leash/internal/claude/tui"
)

// inputKind says what a piece of the terminal's input is.
type inputKind uint8

const (
	// inputText is characters, typed or pasted.
	inputText inputKind = iota
	// inputKey is any other key, a click, the wheel, and all that is not known.
	inputKey
	// inputNoise is what a terminal sends by itself: focus changes, mouse motion and replies to queries.
	inputNoise
)

// input is a piece of what the terminal sends. Its bytes are valid only during the call that gets it.
type input struct {
	kind  inputKind
	bytes []byte
	// key is set where the piece is one key press, in whichever encoding.
	key tui.Key
}

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	// oldMouse starts a mouse report that ends in three raw bytes.
	oldMouse       = "\x1b[M"
	oldMouseLength = len(oldMouse) + 3
)

// inputParser splits a terminal's input into pieces. The pieces and pending always add up to all that it was fed.
type inputParser struct {
	state scanState
	// pending is a sequence that has begun and not ended.
	pending []byte
	pasting bool
	// pasteEndSeen is how much of pasteEnd the last bytes of the paste are.
	pasteEndSeen int
}

func (p *inputParser) feed(chunk []byte, emit func(input)) {
	for len(chunk) > 0 {
		length := 1
		switch b := chunk[0]; {
		case p.pasting:
			length = p.pasted(chunk)
			emit(input{kind: inputText, bytes: chunk[:length]})
		case len(p.pending) > 0 || b == escape:
			p.extend(b, emit)
		case isControl(b):
			emit(input{kind: inputKey, bytes: chunk[:1], key: plainKey(b)})
		default:
			for length < len(chunk) && !isControl(chunk[length]) {
				length++
			}
			emit(input{kind: inputText, bytes: chunk[:length]})
		}
		chunk = chunk[length:]
	}
}

// expire takes a sequence whose end has not come for a key, such as Esc.
func (p *inputParser) expire(emit func(input)) {
	if len(p.pending) > 0 {
		unfinished := input{kind: inputKey, bytes: p.pending}
		if len(p.pending) == 1 {
			unfinished.key = tui.KeyEscape
		}
		p.state, p.pending = ground, p.pending[:0]
		emit(unfinished)
	}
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

func (p *inputParser) extend(b byte, emit func(input)) {
	if b == escape && p.state != inString {
		p.expire(emit)
	}
	p.pending, p.state = append(p.pending, b), p.state.next(b)
	switch {
	case bytes.HasPrefix(p.pending, []byte(oldMouse)) && len(p.pending) < oldMouseLength:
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
	piece := input{kind: inputKey, bytes: sequence}
	var c csi
	isCSI := c.parse(sequence) == len(sequence)
	switch {
	case bytes.HasPrefix(sequence, []byte(oldMouse)):
		if isMotion(int(sequence[len(oldMouse)]) - ' ') {
			piece.kind = inputNoise
		}
	case len(sequence) == 2:
		piece.key = plainKey(sequence[1])
		piece.key.Alt = true
	case isCSI && isReport(c), !isCSI && isStringReply(sequence):
		piece.kind = inputNoise
	case isCSI && c.marker == 0 && c.final == 'u':
		piece.key = modifiedKey(c.numbers[0], c.numbers[1])
	case isCSI && c.marker == 0 && c.final == '~' && c.numbers[0] == 27:
		piece.key = modifiedKey(c.numbers[2], c.numbers[1])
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

func plainKey(b byte) tui.Key {
	switch {
	case b == '\r' || b == '\n':
		return tui.KeyEnter
	case b < ' ' && b != '\t':
		return tui.Key{Char: rune(b) + '`', Ctrl: true}
	}
	return tui.Key{Char: rune(b)}
}

// modifiedKey decodes the numbers that the kitty keyboard and modifyOtherKeys have in common.
func modifiedKey(code, modifiers int) tui.Key {
	const alt, ctrl = 2, 4
	held := max(modifiers-1, 0)
	return tui.Key{Char: unicode.ToLower(rune(code)), Alt: held&alt != 0, Ctrl: held&ctrl != 0}
}
