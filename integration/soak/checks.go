//go:build linux

package main

import (
	"fmt"
	"slices"
	"time"

	"claude-leash/integration/rig"
)

// A check is a promise that the soak holds the leash to. These are all its exceptions:
//
//	wrong kill    a leftover of a run without a leash, whose newcomer is set to end leftovers
//	survivor      both leash processes were SIGKILLed
//	two holders   the state folder is deleted or unusable; or the moment in which a late ID is settled
//	crash         the Go runtime has no descriptor to start with, and so claude never starts
//	bad terminal  the front was SIGKILLed while it showed a failed wake, after the guardian had gone
//	lost message  it was in flight when the run was killed or its host was gone
type check string

const (
	wrongKill      check = "wrong kill"
	survivor       check = "survivor"
	twoHolders     check = "two holders"
	lostMessage    check = "lost message"
	doubledMessage check = "doubled message"
	hang           check = "hang"
	// badTerminal is a terminal whose modes were not restored.
	badTerminal check = "bad terminal"
	// crash is a dump of the Go runtime's on stderr.
	crash check = "crash"
	// brokenStage is a failure of the soak itself.
	brokenStage check = "broken stage"
)

type violation struct {
	Check  check
	Detail string
}

func (s *stage) violate(broken check, format string, args ...any) {
	s.violations = append(s.violations, violation{broken, fmt.Sprintf(format, args...)})
	s.note("VIOLATION: %s", broken)
}

func (r *run) violate(broken check, format string, args ...any) {
	r.stage.violate(broken, "%s: %s", r.name, fmt.Sprintf(format, args...))
}

func (s *stage) except(broken check, when string) {
	s.happened[fmt.Sprintf("exception: %s, %s", broken, when)] = true
}

// checkOverlap is called when a stand-in finds, by a lock of its own, that another has its session.
func (s *stage) checkOverlap(second rig.Process) {
	switch {
	case s.lockless:
		s.except(twoHolders, "state folder deleted or unusable")
	case slices.ContainsFunc(s.contenders, func(r *run) bool { return r.Session == continued && len(r.claudes) > 0 }):
		s.except(twoHolders, "while a late ID is settled")
	default:
		s.violate(twoHolders, "claude %d entered a session that another had", second.PID)
	}
}

// checkHolders sees that the overlap of a late ID is only a moment, and that a contest without a fault has a winner.
func (s *stage) checkHolders() {
	if len(s.contenders) == 1 {
		return
	}
	var running []rig.Process
	settled := s.polling(s.Timeout, func() bool {
		running = nil
		for _, c := range s.claudes {
			if info, alive := c.Inspect(); alive && !info.Stopped && (c.run == nil || c.run.canSettle()) {
				running = append(running, c.Process)
			}
		}
		return len(running) <= 1 || s.lockless
	})
	s.change(func() {
		if !settled {
			s.violate(twoHolders, "%v all go on running", running)
		}
		undisturbed := len(s.plan.Faults) == 0 && !s.plan.canPark() && s.plan.Bare == ""
		if undisturbed && !slices.ContainsFunc(s.contenders, func(r *run) bool { return r.started && !r.over }) {
			s.violate(wrongKill, "the contest for the session has left nobody")
		}
	})
}

// canSettle is false of a run that has no say in who holds the session. On a full disk the registry is empty,
// so a late ID shows only with the first turn.
func (r *run) canSettle() bool {
	idUnknown := r.stage.diskFull && r.Session == continued && r.begun == 0
	return r != r.stage.neighbour && !r.bothKilled() && r.jammed == "" && !idUnknown
}

// checkWork sees that a run to which nothing fatal was done is still there, with the processes that are its work.
func (s *stage) checkWork(r *run) {
	var work []*node
	s.change(func() {
		for _, root := range r.Tree {
			if root.inPlace && (root.isWork() || r == s.neighbour) {
				work = append(work, slices.DeleteFunc(root.withDescendants(), func(n *node) bool { return !n.inPlace })...)
			}
		}
	})
	var living []observation
	if len(work) > 0 {
		living = s.snapshot()
	}
	s.change(func() {
		if r.excusedBy != "" || r.folderGone {
			return
		}
		if r.over && !r.mayLeave {
			r.violate(wrongKill, "ended for no reason, with %v", r.exit)
		}
		if r.wakeMayFail && s.plan.canPark() {
			return
		}
		for _, n := range work {
			if n.ClearEnv {
				s.happened["work with a wiped environment"] = true
			}
			if s.happened["work kept alive"] = true; !s.lives(n, living) {
				r.violate(wrongKill, "lost its work, %v", n)
			}
		}
	})
}

func (s *stage) lives(n *node, living []observation) bool {
	return slices.ContainsFunc(living, func(seen observation) bool { return s.nodeOf(seen.args) == n })
}

// checkNeighbour has the other session answer once more, and then ends it.
func (s *stage) checkNeighbour() {
	if n := s.neighbour; n != nil {
		n.prompt(0, 0)
		n.awaitAnswers()
		s.checkWork(n)
		n.close()
		n.awaitEnd()
	}
}

// streamsEnd bounds the wait for the EOF of a run that is over. Only a surviving claude can put that off.
const streamsEnd = 10 * time.Second

// checkMessages accounts for what has no answer when the run is over. Order and doubles are checked as lines arrive.
func (r *run) checkMessages() {
	s := r.stage
	s.within(streamsEnd, func() bool { return r.heardAll && r.saidAll || r.bothKilled() || r.deafness > 0 })
	r.writing.Lock()
	defer r.writing.Unlock()
	s.change(func() {
		for _, m := range r.unanswered() {
			switch {
			case r.askedToExit && m == r.open && m == r.prompts[len(r.prompts)-1]:
			case r.excusedBy != "":
				s.except(lostMessage, "in flight when the run was killed or its host gone")
			// A run that may leave by its own choice loses nothing if the host's write fails, or if the run fails aloud.
			case r.mayLeave && !m.accepted:
				s.happened["a message came after the run had left"] = true
			case r.mayLeave && r.exit != nil && (r.exit.Signal != 0 || r.exit.Code != 0 && r.said):
				s.happened["a message was turned down aloud"] = true
			// The contract has an editor run fail for a late prompt alone, for a late poll would show its user an error.
			case r.mayLeave && r.Mode == editorMode && slices.Contains(r.requests, m):
				s.except(lostMessage, "a request in flight when the leash ended a quiet editor run")
			default:
				r.violate(lostMessage, "ended with %v, and never answered %s", r.exit, m.name)
				return
			}
		}
	})
}

// checkProcesses compares what lives, once every run is over, with what should.
func (s *stage) checkProcesses() {
	living := s.snapshot()
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, b := range s.bystanders {
		if info, alive := b.Inspect(); !b.forfeit && (!alive || info.Stopped) {
			s.violate(wrongKill, "%s, %d, is dead or stopped", b.what, b.PID)
		}
	}
	for _, n := range s.nodes {
		if !n.Spared || !n.inPlace {
			continue
		}
		switch {
		case s.lives(n, living):
			s.happened["a process spared"] = true
		case n.leftover && s.mayLoseLeftovers(n.run):
			s.except(wrongKill, "a leftover of a run without a leash, whose newcomer is set to end leftovers")
		default:
			n.run.violate(wrongKill, "killed the spared %v", n)
		}
	}
	for _, seen := range living {
		n, owner := s.nodeOf(seen.args), s.ownerOf(seen)
		switch {
		case slices.ContainsFunc(s.bystanders, func(b bystander) bool { return b.Process == seen.Process }):
		case n != nil && n.Spared:
		// A host that was killed a moment ago is still there.
		case slices.ContainsFunc(s.runs(), func(r *run) bool { return r.host == seen.Process }):
		case owner == nil:
			s.violate(survivor, "%v %q, of no run", seen.Process, seen.args)
		case !owner.over: // which is a hang
		case owner.bothKilled():
			s.except(survivor, "both leash processes SIGKILLed")
		default:
			owner.violate(survivor, "left %v %v", seen.Process, n)
		}
	}
}

// mayLoseLeftovers is true of a run that has no leash left, if a newcomer is set to end leftovers. That newcomer's setting then applies.
func (s *stage) mayLoseLeftovers(r *run) bool {
	return r.bothKilled() && slices.ContainsFunc(s.contenders, func(other *run) bool { return other != r && !other.KeepsLeftovers })
}

func (s *stage) ownerOf(seen observation) *run {
	if n := s.nodeOf(seen.args); n != nil {
		return n.run
	}
	for _, r := range s.runs() {
		if slices.Contains(seen.env, r.marker()) || slices.ContainsFunc(r.claudes, func(c *claude) bool { return c.Process == seen.Process }) {
			return r
		}
	}
	return nil
}
