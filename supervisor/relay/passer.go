package relay

import "bytes"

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
