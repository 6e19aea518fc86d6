package tty

import "bytes"

// withoutQueries is for output that is shown after its claude has gone. The terminal's replies would go to the shell.
func withoutQueries(output []byte) (rest []byte) {
	for len(output) > 0 {
		length := 1
		if output[0] == escape {
			for state := afterEscape; state != ground && length < len(output); length++ {
				state = state.next(output[length])
			}
		}
		if !isQuery(output[:length]) {
			rest = append(rest, output[:length]...)
		}
		output = output[length:]
	}
	return rest
}

func isQuery(sequence []byte) bool {
	var c csi
	if c.parse(sequence) == 0 {
		// A colour or the clipboard; a capability or a setting; support for images.
		return bytes.HasPrefix(sequence, []byte("\x1b]")) && bytes.HasSuffix(bytes.TrimRight(sequence, "\a\x1b\\"), []byte(";?")) ||
			bytes.HasPrefix(sequence, []byte("\x1bP")) || bytes.HasPrefix(sequence, []byte("\x1b_"))
	}
	switch c.final {
	case 'c', 'n': // the device's attributes or status
		return true
	case 'q': // its version
		return c.marker == '>'
	case 'u': // the kitty keyboard's flags
		return c.marker == '?'
	case 'p': // a mode
		return c.intermediate == '$'
	case 't': // the window's state, size or title
		return c.numbers[0] >= 11 && c.numbers[0] <= 21
	}
	return false
}
