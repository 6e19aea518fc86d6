package stream

import "bytes"

// takeOutput passes claude's bytes on as they come. Only around a park or a wake, when a line
// could be a reply to the leash, is it withheld until it is whole.
func (s *Stream) takeOutput(chunk []byte) {
	s.mu.Lock()
	defer s.unlockAndTell()
	run := passer{chunk: chunk, to: s.toHost}
	for piece := range bytes.Lines(chunk) {
		if !s.output.begun() {
			s.output.withheld = s.holding || s.talk.MayHide()
		}
		if last, ends := run.take(piece, &s.output); ends {
			s.outputLine(last)
		}
	}
	run.finish()
	s.sendInjected()
}

func (s *Stream) outputLine(last ended) {
	if last.cut {
		s.talk.LongFromClaude(last.text)
	} else if s.talk.FromClaude(last.text) && s.output.withheld {
		s.toHost.add(s.talk.ForHost(last.text))
	}
}

// endOutput deals with a last line that has no newline. A parked claude's would spoil the next claude's first.
func (s *Stream) endOutput() {
	if s.output.begun() && !s.talk.Muted() {
		s.output.release(s.toHost)
	}
	s.output.take()
}
