package relay

import "bytes"

// passer adds the pieces of one chunk to a spool, joined so that they take one write.
type passer struct {
	chunk      []byte
	start, end int
}

func (p *passer) pass(piece []byte) { p.end += len(piece) }

// skip leaves a piece out. What was passed before it goes to the spool now, to keep the order.
func (p *passer) skip(piece []byte, to *spool) {
	to.add(p.chunk[p.start:p.end])
	p.end += len(piece)
	p.start = p.end
}

// release passes on what has been withheld of a line, and lets the rest of it through.
func (l *line) release(to *spool) {
	if l.withheld {
		to.add(bytes.Clone(l.bytes()))
		l.withheld = false
	}
}

// takeOutput passes claude's bytes on as they come. Only around a park or a wake, when a line
// could be a reply to the leash, is it withheld until it is whole.
func (s *Stream) takeOutput(chunk []byte) {
	s.mu.Lock()
	defer s.unlockAndTell()
	run := passer{chunk: chunk}
	for piece := range bytes.Lines(chunk) {
		if !s.output.begun() {
			s.output.withheld = s.holding || s.talk.MayHide()
		}
		if s.output.withheld && s.output.overflows(piece) {
			run.skip(nil, s.toHost)
			s.output.release(s.toHost)
		}
		if s.output.withheld {
			run.skip(piece, s.toHost)
		} else {
			run.pass(piece)
		}
		if whole, ended := s.output.add(piece); ended {
			s.outputLine(whole)
		}
	}
	run.skip(nil, s.toHost)
	s.sendErrands()
}

func (s *Stream) outputLine(whole []byte) {
	if whole == nil {
		s.talk.Uninspected(false)
	} else if s.talk.FromClaude(whole) && s.output.withheld {
		s.toHost.add(bytes.Clone(whole))
	}
}

// endOutput deals with a last line that has no newline. A parked claude's would spoil the next claude's first.
func (s *Stream) endOutput() {
	if s.output.begun() && !s.talk.Muted() {
		s.output.release(s.toHost)
	}
	s.output.take()
}
