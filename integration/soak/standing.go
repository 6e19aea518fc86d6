//go:build linux

package main

import (
	"cmp"
	"syscall"
)

// standing is what the scenario has done to a run so far, and so what the contract asks of it.
// It is noted before the deed, and never concluded from what the leash did.
type standing struct {
	// excusedBy says why the run may have been killed, or have lost its host. Messages in flight are then excused.
	excusedBy string
	// mustEnd is true if it has to end with no further help.
	mustEnd bool
	// mayLeave is true if it may end by its own choice. Its host must then be able to tell what was not served.
	mayLeave bool
	// wakeMayFail is true if a wake may end it, and with it the processes that it had parked around.
	wakeMayFail bool
	// folderGone ends even a session that has a process at work.
	folderGone bool
	// jammed is the closing that must still work on a run that is stopped or unread for ever.
	jammed closing

	frontStopped, frontKilled, guardianKilled bool
}

func (s *standing) excuse(why string) { s.excusedBy = cmp.Or(s.excusedBy, why) }

func (s *standing) requireEnd(why string) {
	s.excuse(why)
	s.mustEnd = true
}

func (s *standing) bothKilled() bool { return s.frontKilled && s.guardianKilled }

func (s *standing) jam(way closing) {
	// A stopped front takes no signal, so closing the streams wins.
	if s.jammed != closeStreams {
		s.jammed = way
	}
}

func (s *standing) loseFolder() { s.folderGone, s.mayLeave, s.mustEnd = true, true, true }

func (r *run) expectAfterSignal(who party, sig syscall.Signal) {
	why := sig.String() + " to the " + string(who)
	switch {
	case sig == syscall.SIGWINCH:
	case sig == syscall.SIGUSR1:
		// It kills only a process that has no handlers yet.
		r.mayLeave, r.wakeMayFail = true, true
	case sig == syscall.SIGINT, who == theClaude:
		// Claude may ignore it, or be on its way to being parked.
		r.excuse(why)
	default:
		r.requireEnd(why)
	}
	if sig == syscall.SIGKILL {
		r.frontKilled = r.frontKilled || who == theFront
		r.guardianKilled = r.guardianKilled || who == theGuardian
	}
}

// contend notes what a newcomer that is about to start may do to the others, and they to it.
func (s *stage) contend(newcomer *run) {
	newcomer.excuse("a newcomer")
	for _, holder := range s.contenders {
		outranked := s.plan.OnConflict == "replace" || s.plan.OnConflict == "auto" && holder.Mode == editorMode && newcomer.Mode == editorMode
		quiet := s.plan.OnConflict == "auto" && holder.Mode != commandMode
		// One that has no claude yet may be overtaken, and one that has lost its lock may be refused at the wake.
		holder.mayLeave, holder.wakeMayFail = true, true
		if outranked || quiet {
			holder.excuse("a newcomer")
		}
	}
}
