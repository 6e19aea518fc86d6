package tty

import "bytes"

const (
	escape = 0x1b
	bell   = 0x07
	// maxSequence is the longest control sequence that is kept whole.
	maxSequence = 4 << 10
)

// scanState is where a scanner stands in a control sequence.
type scanState uint8

const (
	ground scanState = iota
	afterEscape
	// inEscape is after ESC and an intermediate byte, as in ESC ( B.
	inEscape
	inCSI
	// inString is in an OSC, DCS or APC, which BEL or ESC \ ends.
	inString
	inStringAfterEscape
)

// next returns the state after b. That is ground if b ends the sequence, or cannot be part of it.
func (s scanState) next(b byte) scanState {
	switch {
	case s == inStringAfterEscape, s == inString && b == bell:
		return ground
	case s == inString && b == escape:
		return inStringAfterEscape
	case s == inString:
		return inString
	case b == escape:
		return afterEscape
	case s == afterEscape && b == '[':
		return inCSI
	case s == afterEscape && (b == ']' || b == 'P' || b == '_'):
		return inString
	case (s == afterEscape || s == inEscape) && b >= ' ' && b <= '/':
		return inEscape
	case s == inCSI && b >= ' ' && b <= '?':
		return inCSI
	}
	return ground
}

// csi is a parsed sequence: ESC [, a marker such as "?", numbers, an intermediate byte such as "$", and a final byte.
type csi struct {
	marker, intermediate, final byte
	numbers                     [16]int
	count                       int
}

// parseCSI keeps only the first part of a number that has several, such as 97:65.
func parseCSI(sequence []byte) (c csi, ok bool) {
	body, ok := bytes.CutPrefix(sequence, []byte("\x1b["))
	if !ok || len(body) == 0 {
		return c, false
	}
	c.final, body = body[len(body)-1], body[:len(body)-1]
	if len(body) > 0 && body[0] >= '<' {
		c.marker, body = body[0], body[1:]
	}
	skipping := false
	for _, b := range body {
		c.count = max(c.count, 1)
		switch {
		case b == ';' && c.count < len(c.numbers):
			c.count, skipping = c.count+1, false
		case b == ':' || b == ';':
			skipping = true
		case b < '0':
			c.intermediate = b
		case b > '9':
			return c, false
		case !skipping:
			c.numbers[c.count-1] = min(c.numbers[c.count-1]*10+int(b-'0'), 1<<24)
		}
	}
	return c, c.final >= '@' && c.final <= '~'
}
