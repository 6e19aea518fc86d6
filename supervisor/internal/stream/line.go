package stream

import (
	"bytes"

	"golang.org/x/sys/unix"
)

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

// ended is a line that has come to its end. Its text is valid until the next piece is added.
type ended struct {
	text []byte
	// cut is true if the line was oversized, and text is only its beginning.
	cut bool
}

// add returns the line once piece ends it.
func (l *line) add(piece []byte) (last ended, ends bool) {
	ends = piece[len(piece)-1] == '\n'
	if ends && !l.begun() {
		return ended{text: piece}, true
	}
	if l.fits(piece) {
		l.length += copy(l.mapping[l.length:], piece)
	} else {
		l.oversized = true
	}
	if !ends {
		return ended{}, false
	}
	return l.take(), true
}

func (l *line) take() ended {
	last := ended{l.bytes(), l.oversized}
	l.length, l.oversized = 0, false
	return last
}

// overflows reports whether piece would make the line oversized.
func (l *line) overflows(piece []byte) bool {
	return (l.begun() || piece[len(piece)-1] != '\n') && !l.fits(piece)
}

func (l *line) unmap() {
	if l.mapping != nil && !l.begun() {
		_ = unix.Munmap(l.mapping)
		l.mapping = nil
	}
}

// passer adds the pieces of one chunk to a spool, joined so that they take one write.
type passer struct {
	chunk      []byte
	to         *spool
	start, end int
}

// take passes the next piece on unless its line is withheld, and adds it to that line.
// A line that is too long to keep cannot be withheld either.
func (p *passer) take(piece []byte, of *line) (last ended, ends bool) {
	if of.withheld && of.overflows(piece) {
		p.finish()
		of.release(p.to)
	}
	if of.withheld {
		p.finish()
		p.start += len(piece)
	}
	p.end += len(piece)
	return of.add(piece)
}

// finish gives the spool what has been passed so far.
func (p *passer) finish() {
	p.to.add(p.chunk[p.start:p.end])
	p.start = p.end
}

// release passes on what has been withheld of a line, and lets the rest of it through.
func (l *line) release(to *spool) {
	if l.withheld {
		to.add(bytes.Clone(l.bytes()))
		l.withheld = false
	}
}
