package relay

import (
	"bytes"
	"slices"
	"sync"
	"time"

	"golang.org/x/sys/unix"

	"claude-leash/internal/claude"
	"claude-leash/lifecycle"
)

// heldOverhead is charged for each held message, so that their number is bounded too.
const heldOverhead = 1 << 10

// input is the host's side of a Stream.
type input struct {
	partial     line
	inputClosed bool
	// inputRead is closed when the reader has come to the end.
	inputRead chan struct{}

	// holding is true from a checkpoint until Deliver.
	holding  bool
	held     []heldMessage
	heldSize int
	room     sync.Cond
}

type heldMessage struct {
	claude.Held
	line []byte
}

func (s *Stream) readInput() {
	defer close(s.inputRead)
	buffer := make([]byte, chunkSize)
	for open := true; open; {
		chunk := readHost(buffer)
		s.mu.Lock()
		if open = len(chunk) > 0; open {
			s.takeInput(chunk)
		} else {
			s.endInput()
		}
		toClaude, holding := s.toClaude, s.holding
		s.unlockAndTell()
		toClaude.flush(0)
		if holding {
			// A host that polls and does not read must not pile up replies.
			s.toHost.flush(chunkSize)
		}
	}
}

// sealTimeout bounds the wait for a reader that is stuck behind a full queue.
const sealTimeout = time.Second

// Seal makes the host's further writes fail, and takes in those before. A prompt
// can then not slip in between the choice of the exit status and the exit. Only a socket can be sealed.
func (s *Stream) Seal() {
	s.reading.Do(func() { close(s.inputRead) })
	if unix.Shutdown(unix.Stdin, unix.SHUT_RD) == nil {
		select {
		case <-s.inputRead:
		case <-time.After(sealTimeout):
		}
	}
}

func (s *Stream) takeInput(chunk []byte) {
	run := passer{chunk: chunk, to: s.toClaude}
	for piece := range bytes.Lines(chunk) {
		if s.holding && (s.heldSize > maxLine || s.partial.overflows(piece)) {
			s.awaitDelivery()
			// The claude that was woken meanwhile has a spool of its own.
			run.to = s.toClaude
		}
		if !s.partial.begun() {
			s.partial.withheld = s.holding || s.talk.MayAmend()
		}
		if whole, ended := run.take(piece, &s.partial); ended {
			s.inputLine(whole)
		}
	}
	run.finish()
}

// awaitDelivery stops reading when no more can be held, and has a claude woken to take it.
func (s *Stream) awaitDelivery() {
	s.hold(heldMessage{Held: claude.Held{Kind: lifecycle.MessagePrompt}})
	s.changed()
	for s.holding {
		s.room.Wait()
	}
}

func (s *Stream) inputLine(whole []byte) {
	switch {
	case whole == nil:
		s.talk.Uninspected(true)
	case !s.partial.withheld:
		s.talk.FromHost(whole)
	case !s.holding:
		s.deliver(bytes.Clone(whole))
	default:
		message := heldMessage{s.talk.Classify(whole), bytes.Clone(whole)}
		// A claude that is being parked or restored needs its answer before the queue can move.
		if message.Answers && s.talk.Muted() {
			s.deliver(message.line)
		} else {
			s.hold(message)
		}
	}
}

func (s *Stream) endInput() {
	if s.partial.begun() {
		s.inputLine(s.partial.take())
	}
	if s.holding {
		s.hold(heldMessage{Held: claude.Held{Kind: lifecycle.MessageEOF}})
	} else {
		s.closeInput()
	}
}

func (s *Stream) closeInput() {
	s.inputClosed = true
	s.toClaude.addEnd()
}

func (s *Stream) deliver(whole []byte) {
	s.toClaude.add(s.talk.Amend(whole))
	s.talk.FromHost(whole)
}

func (s *Stream) hold(message heldMessage) {
	s.held, s.heldSize = append(s.held, message), s.heldSize+len(message.line)+heldOverhead
	s.events = append(s.events, lifecycle.Held{Message: message.Kind})
}

// Dismiss takes the oldest held message out of the queue, and sends the host its reply if it has one.
func (s *Stream) Dismiss() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) == 0 {
		return
	}
	oldest := s.held[0]
	s.held, s.heldSize = slices.Delete(s.held, 0, 1), s.heldSize-len(oldest.line)-heldOverhead
	if oldest.Reply != nil {
		s.toHost.add(oldest.Reply)
		s.toHost.flushSoon()
	}
}

// Deliver passes the held messages on in order, and lets the following ones through.
func (s *Stream) Deliver() {
	s.mu.Lock()
	defer s.unlockAndTell()
	s.talk.DropInjected()
	for _, message := range s.held {
		if message.Kind == lifecycle.MessageEOF {
			s.closeInput()
		} else if message.line != nil {
			s.deliver(message.line)
		}
	}
	if s.holding && !s.talk.MayAmend() {
		s.partial.release(s.toClaude)
	}
	s.holding, s.held, s.heldSize, s.events, s.snapshot = false, nil, 0, nil, nil
	s.room.Broadcast()
	s.toClaude.flushSoon()
}
