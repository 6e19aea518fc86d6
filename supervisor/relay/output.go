package relay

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
		if whole, ended := run.take(piece, &s.output); ended {
			s.outputLine(whole)
		}
	}
	run.finish()
	s.sendInjected()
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
