package relay

import "golang.org/x/sys/unix"

// maxLine is the longest line that is inspected, without its newline.
const maxLine = 64 << 20

// line gathers the pieces of a line that spans reads. It lives in a mapping of its own, so that a
// long line costs its length once, with no copy as it grows, and the memory can be handed back at will.
type line struct {
	mapping []byte
	length  int
	// oversized is true once a piece has not fitted. The rest of the line is not kept.
	oversized bool
	// withheld is true if the pieces so far have not been passed on.
	withheld bool
}

func (l *line) begun() bool { return l.length > 0 || l.oversized }

func (l *line) bytes() []byte { return l.mapping[:l.length] }

// fits reports whether there is room for a piece.
func (l *line) fits(piece []byte) bool {
	if l.mapping == nil {
		l.mapping, _ = unix.Mmap(-1, 0, maxLine+1, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	}
	return !l.oversized && l.length+len(piece) <= len(l.mapping)
}

// add returns the whole line, valid until the next call, once piece ends it. An oversized line comes as nil.
func (l *line) add(piece []byte) (whole []byte, ended bool) {
	ended = piece[len(piece)-1] == '\n'
	if ended && !l.begun() {
		return piece, true
	}
	if l.fits(piece) {
		l.length += copy(l.mapping[l.length:], piece)
	} else {
		l.oversized = true
	}
	if !ended {
		return nil, false
	}
	return l.take(), true
}

func (l *line) take() (whole []byte) {
	if !l.oversized {
		whole = l.bytes()
	}
	l.length, l.oversized = 0, false
	return whole
}

// overflows reports whether piece would make the line oversized.
func (l *line) overflows(piece []byte) bool {
	return (l.begun() || piece[len(piece)-1] != '\n') && !l.fits(piece)
}

func (l *line) trim() {
	if l.mapping != nil && !l.begun() {
		_ = unix.Munmap(l.mapping)
		l.mapping = nil
	}
}
