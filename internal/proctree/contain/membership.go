package contain

import (
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"claude-leash/internal/sys/proc"
)

// pidCycle is less than any system takes to use all of its pids, in the unit of ID.Start.
const pidCycle = 2 * proc.StartsPerSecond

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

// classify decides on the undecided, and reports whether it has left none in passing.
func (t *Tracker) classify() (settled bool) {
	for number, proof := range t.groups {
		t.groups[number] = claim{safeUntil: proof.safeUntil}
	}
	for _, r := range t.members {
		t.claimGroups(r)
	}
	// Ties come first, because they cost no reading of an environment.
	t.admitAll(t.isTied)
	traced := map[*row]evidence{}
	t.admitAll(func(r *row) bool { return t.isTied(r) || t.trace(r, traced) == ours })

	settled = true
	for _, r := range t.undecided {
		if traced[r] == foreign {
			r.membership = outsider
		}
		settled = settled && (traced[r] != passing || time.Since(r.firstSeen) > doubtTimeout)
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
			if r.membership == undecided && !r.hidden && belongs(r) {
				t.admit(r)
				again = true
			}
		}
	}
}

func (t *Tracker) dropDecided() {
	t.undecided = slices.DeleteFunc(t.undecided, func(r *row) bool { return r.membership != undecided })
}

// dropSpentProofs forgets the dead, all of whose orphans have been read by now.
func (t *Tracker) dropSpentProofs() {
	maps.DeleteFunc(t.groups, func(_ groupID, proof claim) bool { return !proof.held })
	clear(t.parents)
	for _, r := range t.members {
		t.parents[r.lineage.Own] = true
	}
}

func (t *Tracker) admit(r *row) {
	r.membership, t.members[r.PID], t.parents[r.lineage.Own] = member, r, true
	t.claimGroups(r)
	t.pace.watch(r.PID)
}

// claimGroups relies on this: no process can join a session, so one that a descendant is in, other than
// the root's, was started by a descendant. A group can be joined, and counts only if a member started it.
func (t *Tracker) claimGroups(r *row) {
	for _, c := range r.groups() {
		proof, known := t.groups[c]
		leader := t.living(c.number)
		switch {
		case r.hidden || c.number <= 1 || c == groupID{true, t.root.Session} || c == groupID{false, t.root.Group}:
			continue
		case leader != nil && leader.membership == member:
			proof.safeUntil = leader.Start + pidCycle
		case leader != nil && (leader.membership == outsider || t.predatesRoot(leader)), !c.session && !known:
			continue
		}
		proof.held = true
		t.groups[c] = proof
	}
}

func (t *Tracker) living(pid int) *row {
	if r := t.rows[pid]; r != nil && !r.Zombie {
		return r
	}
	return nil
}

func (t *Tracker) predatesRoot(r *row) bool { return r.Start < t.root.Start }

// isTied reports whether a process has a member for its parent, had one, or is in a group or session of the family's.
func (t *Tracker) isTied(r *row) bool {
	if parent := t.members[r.Parent]; parent != nil && !parent.hidden || r.lineage.Parent != 0 && t.parents[r.lineage.Parent] {
		return true
	}
	for _, c := range r.groups() {
		if proof := t.groups[c]; !t.predatesRoot(r) && (proof.held || r.Start < proof.safeUntil) {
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
	case r.membership == member:
		return ours
	case r.membership == outsider || t.predatesRoot(r) || r.Parent == 0:
		return foreign
	case leader != nil && leader != r && r.Session != t.root.Session && t.trace(leader, traced) == foreign:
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
	} else if service != t.service && service != t.system.service(t.root.PID) {
		return foreign
	}
	_, env, steady, err := t.system.image(r.PID)
	switch {
	case errors.Is(err, proc.ErrGone), len(env) == 0 && !steady:
		return passing
	case len(env) == 0:
		return withheld
	case t.marked(r.Info, env):
		return ours
	}
	return foreign
}
