//go:build linux

package main

import (
	"fmt"
	"slices"
	"strconv"
	"sync"
	"syscall"
	"time"

	"claude-leash/integration/rig"
)

// play acts out the plan: the bystanders come first and go last.
func (s *stage) play() {
	s.castAll()
	group := s.standSibling()
	s.standLookalike()
	if s.plan.Bare != "" {
		s.standBare()
	}
	if n := s.neighbour; n != nil && n.start("", 0) {
		n.converse()
		n.awaitAnswers()
	}

	var faults, hosts sync.WaitGroup
	for _, f := range s.plan.Faults {
		faults.Go(func() { s.strike(f) })
	}
	s.primary.start(s.session, group)
	s.change(func() { s.reach(startUp) })
	hosts.Go(s.primary.attend)
	for _, newcomer := range s.contenders[1:] {
		hosts.Go(func() { s.challenge(newcomer, group) })
	}
	hosts.Wait()
	s.checkHolders()
	s.checkWork(s.primary)

	s.change(func() { s.reach(teardown) })
	s.eachContender((*run).close)
	faults.Wait()
	s.eachContender((*run).awaitEnd)
	s.catchUp()
	s.checkNeighbour()
	s.checkProcesses()
}

func (s *stage) castAll() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.primary = s.cast("primary", s.plan.Primary)
	s.contenders = []*run{s.primary}
	for i, part := range s.plan.Newcomers {
		s.contenders = append(s.contenders, s.cast(fmt.Sprint("newcomer", i+1), part))
	}
	for _, r := range s.contenders {
		exitsWhenIdle := s.plan.IdleTimeout > 0 && (s.plan.IdleAction == "exit" || r.Mode == commandMode)
		r.mayLeave = exitsWhenIdle || s.plan.Bare == attended
	}
	if s.plan.Neighbour != nil {
		s.neighbour = s.cast("neighbour", *s.plan.Neighbour)
	}
}

func (s *stage) eachContender(act func(*run)) {
	var acting sync.WaitGroup
	for _, r := range s.contenders {
		if r.started {
			acting.Go(func() { act(r) })
		}
	}
	acting.Wait()
}

// challenge starts a newcomer for the primary's session. A new chat's ID has to be known first.
func (s *stage) challenge(newcomer *run, group int) {
	session, primary := s.session, s.primary
	s.until(func() bool {
		if primary.Session == fresh {
			if session = ""; primary.begun > 0 {
				session = primary.session
			}
		}
		return primary.steps >= newcomer.After && (session != "" || primary.attended)
	})
	if session == "" {
		return
	}
	time.Sleep(newcomer.Delay)
	s.change(func() { s.contend(newcomer) })
	if newcomer.start(session, group) {
		s.change(func() {
			s.reach(takeover)
			s.happened["a newcomer"] = true
		})
		newcomer.attend()
	}
}

// attend is all that a host does before its closing.
func (r *run) attend() {
	s := r.stage
	defer s.change(func() { r.attended = true })
	if r.Mode == commandMode {
		_, _ = r.stdin.WriteString(string(rig.Together(append(s.planting(r.Tree), rig.Say("done"))...)))
		r.stdin.Close()
	}
	// A host that is stuck in a write gives up when its run is jammed.
	talked := false
	go func() {
		r.converse()
		s.change(func() { talked = true })
	}()
	s.until(func() bool { return talked || r.jammed != "" })
	s.change(func() { r.steps = len(r.Traffic) })
	if !r.Abrupt {
		r.awaitAnswers()
	}
}

// awaitAnswers also waits for the end of a run that has to end by itself.
func (r *run) awaitAnswers() {
	s := r.stage
	served := func() bool { return r.spoke && r.answered() && !r.mustEnd }
	if !s.within(s.Timeout, func() bool { return r.over || r.jammed != "" || served() }) {
		s.change(func() {
			if missing := r.unanswered(); len(missing) > 0 && !r.mustEnd {
				r.violate(lostMessage, "is still there, but never answered %s", missing[0].name)
			} else {
				r.violate(hang, "neither serves nor ends, after %q", r.excusedBy)
			}
		})
	}
}

// close ends a run as its role says.
func (r *run) close() {
	s, way := r.stage, r.Closing
	s.change(func() {
		// EOF would leave a question unanswered for ever, and follows no half-written line.
		if asks := slices.ContainsFunc(r.Traffic, func(next step) bool { return next.Kind == question }); r.jammed != "" {
			way = r.jammed
		} else if way == endInput && asks && !r.answered() {
			way = claudeExits
		}
		s.note("%s closes: %s", r.name, way)
	})
	switch way {
	case endInput:
		r.writing.Lock()
		defer r.writing.Unlock()
		r.stdin.Close()
	case claudeExits:
		s.change(func() { r.askedToExit = true })
		r.prompt(0, 0, rig.ExitWith(exitCode))
	case stopVerb:
		r.stop()
	default:
		s.change(func() { r.end(way) })
	}
}

// exitCode is the status of a claude that exits by itself, in the turn of its last prompt.
const exitCode = 3

// end carries out the closings that cannot block.
func (r *run) end(way closing) {
	r.requireEnd(string(way))
	switch way {
	case terminate:
		r.front.Signal(syscall.SIGTERM)
	case closeStreams:
		r.closeStreams()
	case crashHost:
		r.host.Signal(syscall.SIGKILL)
		// An editor run that is under way must notice even if another process has the host's sockets.
		if r.Mode != editorMode || !r.spoke || r.IgnoreEOF {
			r.closeStreams()
		}
	}
}

// stop falls back on SIGTERM where the verb says that it failed, as it may for a run that is only starting.
func (r *run) stop() {
	r.stage.change(func() { r.excuse(string(stopVerb)) })
	if !r.runVerb("stop") {
		r.stage.change(func() { r.end(terminate) })
	}
}

// runVerb runs a verb on the run's pid, and reports whether it succeeded.
func (r *run) runVerb(name string) (succeeded bool) {
	s := r.stage
	discarded, output := s.connect(true, false)
	defer discarded.Close()
	verb, err := s.spawn(rig.Program{Argv: []string{s.Leash, name, strconv.Itoa(r.front.PID)}, Env: s.environment(), Dir: s.root}, 0, s.lifeline, output, output)
	output.Close()
	s.must(err)
	var exit rig.Exit
	returned := s.within(s.Timeout, func() (known bool) {
		exit, known = s.exitOf(verb)
		return known
	})
	succeeded = returned && exit == rig.Exit{}
	s.change(func() {
		s.note("%s %s: %v", name, r.name, exit)
		if !returned {
			r.violate(hang, "the verb %s does not return", name)
		} else if succeeded {
			s.happened["the verb "+name+" succeeded"] = true
		}
	})
	return succeeded
}

func (r *run) awaitEnd() {
	s := r.stage
	s.change(func() {
		if r.jammed != "" {
			r.end(r.jammed)
		}
	})
	ended := true
	if r.frontStopped {
		// The guardian has to end alone. Where there is none, only the host can continue the front.
		ended = s.polling(s.Timeout, func() bool { return !r.guardian().Alive() })
		r.front.Signal(syscall.SIGCONT)
	}
	if !ended || !s.within(s.Timeout, func() bool { return r.over }) {
		s.change(func() { r.violate(hang, "does not end; front %v, guardian %v", r.front, r.guardian()) })
		return
	}
	r.checkMessages()
}
