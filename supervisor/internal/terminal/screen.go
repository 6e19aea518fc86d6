package terminal

import (
	"bytes"
	"slices"
	"unicode/utf8"

	"claude-leash/internal/claude/tui"
)

// The private modes that the screen follows.
const (
	modeAlternateScreen = 1049
	modeBracketedPaste  = 2004
)

// screen follows what claude draws, as far as it takes to find the input box. Every character takes one
// cell and no line wraps: claude breaks its own lines, so the rows stay right without a table of widths.
type screen struct {
	// rows are only as long as what has been written to them.
	rows  [][]tui.Cell
	width int
	cursor
	saved cursor
	// Lines scroll between these two rows.
	firstScrolled, lastScrolled int
	// uiTop is the row at which the inline UI began, or zero once that has scrolled away.
	uiTop int
	// scrolled counts the line feeds that have moved the whole screen up.
	scrolled int

	alternate, bracketedPaste, faint bool
	// hadUI is true once bracketed paste has been on.
	hadUI bool

	state scanState
	// pending is an unfinished sequence or, in the ground state, an unfinished character.
	pending []byte
}

type cursor struct{ row, column int }

// resize keeps the rows around the cursor. A terminal that has no size counts as 80 by 24.
func (s *screen) resize(height, width int) {
	if height == 0 || width == 0 {
		height, width = 24, 80
	}
	for len(s.rows) > height {
		if last := len(s.rows) - 1; last > s.row && len(s.rows[last]) == 0 {
			s.rows = s.rows[:last]
		} else {
			s.rows, s.row, s.uiTop = s.rows[1:], max(s.row-1, 0), max(s.uiTop-1, 0)
		}
	}
	s.rows = append(s.rows, make([][]tui.Cell, height-len(s.rows))...)
	s.width, s.firstScrolled, s.lastScrolled = width, 0, height-1
	s.moveTo(s.row, s.column)
}

// frame is valid until the next write.
func (s *screen) frame() tui.Frame {
	return tui.Frame{Rows: s.rows, CursorRow: s.row, CursorColumn: s.column}
}

// catchUp is write for much output. If its last lines scroll a blank screen by more than its height,
// they push out whatever came before them, and of that only the modes count.
func (s *screen) catchUp(data []byte) {
	first, last := bytes.IndexByte(data, '\n')+1, len(data)
	for lines := 0; lines <= 2*len(s.rows)+1 && last > first; lines++ {
		last = bytes.LastIndexByte(data[:last], '\r')
	}
	if s.write(data[:first]); last > first && !s.alternate {
		blank := screen{bracketedPaste: s.bracketedPaste, hadUI: s.hadUI}
		blank.resize(len(s.rows), s.width)
		for i := range blank.rows {
			blank.rows[i] = make([]tui.Cell, 0, s.width)
		}
		blank.followModes(data[first:last])
		if blank.write(data[last:]); blank.scrolled > len(s.rows) && !blank.alternate {
			*s = blank
			return
		}
	}
	s.write(data[first:])
}

// followModes searches for the question mark, because that is rare and the escape before it is not.
func (s *screen) followModes(data []byte) {
	var c csi
	for from := 0; ; from++ {
		found := bytes.IndexByte(data[from:], '?')
		if from += found; found < 0 {
			return
		}
		if c.parse(data[max(from-len("\x1b["), 0):]) > 0 && c.marker == '?' {
			s.apply(&c)
		}
	}
}

func (s *screen) write(data []byte) {
	var c csi
	for len(data) > 0 {
		b, length := data[0], 1
		switch {
		case s.state != ground:
			s.extend(b)
		case b == escape:
			// Nearly every sequence comes whole, and needs no copy.
			if whole := c.parse(data); whole > 0 {
				length, s.pending = whole, s.pending[:0]
				s.apply(&c)
			} else {
				s.extend(b)
			}
		case b >= utf8.RuneSelf:
			if s.pending = append(s.pending, b); utf8.FullRune(s.pending) {
				char, _ := utf8.DecodeRune(s.pending)
				s.pending = s.pending[:0]
				if cells := s.advance(1); len(cells) > 0 {
					cells[0] = tui.Cell{Char: char, Faint: s.faint}
				}
			}
		case isControl(b):
			s.control(b)
		default:
			for length < len(data) && data[length]-' ' < 0x7f-' ' {
				length++
			}
			cells, faint := s.advance(length), s.faint
			for i, b := range data[:len(cells)] {
				cells[i] = tui.Cell{Char: rune(b), Faint: faint}
			}
		}
		data = data[length:]
	}
}

// advance moves the cursor over up to count cells, and returns them.
func (s *screen) advance(count int) []tui.Cell {
	from, row := s.column, s.rows[s.row]
	s.column = min(from+count, s.width)
	for len(row) < from {
		row = append(row, tui.Cell{Char: ' '})
	}
	if missing := s.column - len(row); missing > 0 {
		row = slices.Grow(row, missing)[:s.column]
	}
	s.rows[s.row] = row
	return row[from:s.column]
}

func (s *screen) control(b byte) {
	switch b {
	case '\r':
		s.column = 0
	case '\b':
		s.moveTo(s.row, s.column-1)
	case '\t':
		s.moveTo(s.row, s.column/8*8+8)
	case '\n':
		if s.row == s.lastScrolled {
			if s.scroll(s.firstScrolled, 1); s.firstScrolled == 0 && s.row == len(s.rows)-1 {
				s.scrolled++
			}
		} else {
			s.moveTo(s.row+1, s.column)
		}
	}
}

func (s *screen) extend(b byte) {
	if s.state = s.state.next(b); s.state == afterEscape {
		s.pending = s.pending[:0]
	}
	if len(s.pending) < maxSequence {
		s.pending = append(s.pending, b)
	}
	if s.state != ground {
		return
	}
	switch c := new(csi); {
	case c.parse(s.pending) > 0:
		s.apply(c)
	case string(s.pending) == "\x1b7":
		s.saved = s.cursor
	case string(s.pending) == "\x1b8":
		s.moveTo(s.saved.row, s.saved.column)
	}
	s.pending = s.pending[:0]
}

func (s *screen) apply(c *csi) {
	switch {
	case c.intermediate == 0 && c.marker == 0:
		s.perform(c)
	case c.marker == '?' && (c.final == 'h' || c.final == 'l'):
		for _, mode := range c.numbers[:c.count] {
			s.setMode(mode, c.final == 'h')
		}
	}
}

func (s *screen) perform(c *csi) {
	count := max(c.numbers[0], 1)
	switch c.final {
	case 'A':
		s.moveTo(s.row-count, s.column)
	case 'B':
		s.moveTo(s.row+count, s.column)
	case 'C':
		s.moveTo(s.row, s.column+count)
	case 'D':
		s.moveTo(s.row, s.column-count)
	case 'G':
		s.moveTo(s.row, count-1)
	case 'H', 'f':
		s.moveTo(count-1, c.numbers[1]-1)
		s.uiTop = min(s.uiTop, s.row)
	case 'J':
		s.eraseRows(c.numbers[0])
	case 'K':
		s.eraseInRow(c.numbers[0])
	case 'S':
		s.scroll(s.firstScrolled, count)
	case 'T':
		s.scroll(s.firstScrolled, -count)
	case 'L':
		s.scroll(s.row, -count)
	case 'M':
		s.scroll(s.row, count)
	case 'r':
		s.firstScrolled, s.lastScrolled = 0, len(s.rows)-1
		if last := c.numbers[1]; count < last && last <= len(s.rows) {
			s.firstScrolled, s.lastScrolled = count-1, last-1
		}
		s.moveTo(0, 0)
	case 'm':
		s.setStyle(c.numbers[:max(c.count, 1)])
	}
}

func (s *screen) moveTo(row, column int) {
	s.row, s.column = min(max(row, 0), len(s.rows)-1), min(max(column, 0), s.width-1)
}

// scroll moves the rows from first on up by count, or down if that is negative.
func (s *screen) scroll(first, count int) {
	if first > s.lastScrolled {
		return
	}
	region := s.rows[first : s.lastScrolled+1]
	last := len(region) - 1
	for range min(count, len(region)) {
		gone := region[0]
		copy(region, region[1:])
		region[last], s.uiTop = gone[:0], max(s.uiTop-1, 0)
	}
	for range min(-count, len(region)) {
		gone := region[last]
		copy(region[1:], region)
		region[0] = gone[:0]
	}
}

// The part that an erase takes, seen from the cursor.
const (
	eraseAfter = iota
	eraseBefore
	eraseAll
)

func (s *screen) eraseRows(part int) {
	for i := range s.rows {
		if part == eraseAll || part == eraseAfter && i > s.row || part == eraseBefore && i < s.row {
			s.rows[i] = s.rows[i][:0]
		}
	}
	s.eraseInRow(part)
}

func (s *screen) eraseInRow(part int) {
	switch row := s.rows[s.row]; part {
	case eraseAfter:
		s.rows[s.row] = row[:min(s.column, len(row))]
	case eraseBefore:
		for i := range min(s.column+1, len(row)) {
			row[i] = tui.Cell{Char: ' '}
		}
	case eraseAll:
		s.rows[s.row] = row[:0]
	}
}

func (s *screen) setStyle(codes []int) {
	for i := 0; i < len(codes); i++ {
		switch codes[i] {
		case 0, 22:
			s.faint = false
		case 2:
			s.faint = true
		case 38, 48, 58:
			// A colour follows: 5 and an index, or 2 and three values.
			if i += 2; i <= len(codes) && codes[i-1] == 2 {
				i += 2
			}
		}
	}
}

func (s *screen) setMode(mode int, on bool) {
	switch {
	case mode == modeAlternateScreen && on != s.alternate:
		s.alternate = on
		s.eraseRows(eraseAll)
	case mode == modeBracketedPaste && on != s.bracketedPaste:
		// The UI switches it on as it starts, and after a suspension.
		s.bracketedPaste, s.hadUI, s.uiTop = on, true, s.row
	}
}
