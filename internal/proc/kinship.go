package proc

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"
)

// pidCycle is less than any system takes to use all of its pids, in the unit of ID.Start.
const pidCycle = 2 * startsPerSecond

// circle is a process group or a session. Its number is its founder's pid, which is not used again while anyone is in it.
type circle struct {
	session bool
	number  int
}

func (r *row) circles() [2]circle { return [2]circle{{true, r.Session}, {false, r.Group}} }

// claim is the proof that a circle is the family's.
type claim struct {
	// held is true while a member is in the circle.
	held bool
	// safeUntil is the latest start of a process that must be in this circle, and not in a later one of its number.
	safeUntil uint64
}

// evidence is what the marker says about a process that has no tie to a member.
type evidence uint8

const (
	foreign evidence = iota
	ours
	// withheld is for an orphan whose environment does not show. It may show after an exec.
	withheld
	// passing is for a process in the middle of an exec, or whose parent has just gone.
	passing
)

// judge decides on the undecided, and reports whether it has left none in passing.
func (t *Tracker) judge() (settled bool) {
	for number, proof := range t.circles {
		t.circles[number] = claim{safeUntil: proof.safeUntil}
	}
	for _, r := range t.members {
		t.claimCircles(r)
	}
	// Ties come first, because they cost no reading of an environment.
	t.admitAll(t.isTied)
	traced := map[*row]evidence{}
	t.admitAll(func(r *row) bool { return t.isTied(r) || t.trace(r, traced) == ours })

	settled = true
	for _, r := range t.undecided {
		if traced[r] == foreign {
			r.standing = stranger
		}
		settled = settled && (traced[r] != passing || time.Since(r.firstSeen) > doubtPatience)
	}
	t.dropDecided()
	if settled {
		t.dropSpentProofs()
	}
	return settled
}

func (t *Tracker) admitAll(belongs func(*row) bool) {
	for again := true; again; t.dropDecided() {
		again = false
		for _, r := range t.undecided {
			if r.standing == undecided && !r.hidden && belongs(r) {
				t.admit(r)
				again = true
			}
		}
	}
}

func (t *Tracker) dropDecided() {
	t.undecided = slices.DeleteFunc(t.undecided, func(r *row) bool { return r.standing != undecided })
}

// dropSpentProofs forgets the dead, all of whose orphans have been read by now.
func (t *Tracker) dropSpentProofs() {
	maps.DeleteFunc(t.circles, func(_ circle, proof claim) bool { return !proof.held })
	clear(t.parents)
	for _, r := range t.members {
		t.parents[r.lineage.own] = true
	}
}

func (t *Tracker) admit(r *row) {
	r.standing, t.members[r.PID], t.parents[r.lineage.own] = member, r, true
	t.claimCircles(r)
	t.pace.watch(r.PID)
}

// claimCircles relies on this: no process can join a session, so one that a descendant is in, other than
// the founder's, was started by a descendant. A group can be joined, and counts only if a member started it.
func (t *Tracker) claimCircles(r *row) {
	for _, c := range r.circles() {
		proof, known := t.circles[c]
		leader := t.living(c.number)
		switch {
		case r.hidden || c.number <= 1 || c == circle{true, t.founder.Session} || c == circle{false, t.founder.Group}:
			continue
		case leader != nil && leader.standing == member:
			proof.safeUntil = leader.Start + pidCycle
		case leader != nil && (leader.standing == stranger || t.isElder(leader)), !c.session && !known:
			continue
		}
		proof.held = true
		t.circles[c] = proof
	}
}

func (t *Tracker) living(pid int) *row {
	if r := t.rows[pid]; r != nil && !r.Zombie {
		return r
	}
	return nil
}

func (t *Tracker) isElder(r *row) bool { return r.Start < t.founder.Start }

// isTied reports whether a process has a member for its parent, had one, or is in a circle of the family's.
func (t *Tracker) isTied(r *row) bool {
	if parent := t.members[r.Parent]; parent != nil && !parent.hidden || r.lineage.parent != 0 && t.parents[r.lineage.parent] {
		return true
	}
	for _, c := range r.circles() {
		if proof := t.circles[c]; !t.isElder(r) && (proof.held || r.Start < proof.safeUntil) {
			return true
		}
	}
	return false
}

// trace follows a process up to the orphan that heads its branch. The marker counts only there, for a server
// such as tmux or atd can copy it from a client into a process that is no descendant.
func (t *Tracker) trace(r *row, traced map[*row]evidence) evidence {
	found, done := traced[r]
	if !done {
		traced[r] = foreign // ends a loop among rows that were read at different times
		found = t.traceAnew(r, traced)
		traced[r] = found
	}
	return found
}

func (t *Tracker) traceAnew(r *row, traced map[*row]evidence) evidence {
	parent, leader := t.living(r.Parent), t.living(r.Session)
	switch {
	case r.hidden:
		// Its pid may be another's by now.
		return withheld
	case r.standing == member:
		return ours
	case r.standing == stranger || t.isElder(r) || r.Parent == 0:
		return foreign
	case leader != nil && leader != r && r.Session != t.founder.Session && t.trace(leader, traced) == foreign:
		return foreign
	case isOrphan(r, parent):
		return t.readMarker(r)
	case parent == nil:
		return passing
	}
	above := t.trace(parent, traced)
	if above == withheld && r.Session == parent.Session {
		return t.readMarker(r)
	}
	return above
}

// isOrphan has to go by signs, because Linux does not show who is a subreaper.
func isOrphan(r, parent *row) bool {
	if r.Parent == 1 || parent == nil {
		return r.Parent == 1
	}
	// systemd --user adopts on a desktop, and Relay in WSL2. And no process is born outside its parent's session.
	return parent.Name == "systemd" || strings.HasPrefix(parent.Name, "Relay(") || r.Session != r.PID && r.Session != parent.Session
}

func (t *Tracker) readMarker(r *row) evidence {
	// What the service manager starts looks like an orphan, and can have a client's environment too.
	if service := t.system.service(r.PID); service == "" && t.service != "" {
		return passing
	} else if service != t.service && service != t.system.service(t.founder.PID) {
		return foreign
	}
	_, env, steady, err := t.system.image(r.PID)
	switch {
	case errors.Is(err, ErrGone), len(env) == 0 && !steady:
		return passing
	case len(env) == 0:
		return withheld
	case t.marked(r.Info, env):
		return ours
	}
	return foreign
}
