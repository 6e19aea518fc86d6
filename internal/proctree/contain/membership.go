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

// markerVerdict is what the marker says about a process that is not related to a member.
type markerVerdict uint8

const (
	foreign markerVerdict = iota
	ours
	// envHidden is for an orphan whose environment does not show. It may show after an exec.
	envHidden
	// transient is for a process in the middle of an exec, or whose parent has just gone.
	transient
)

// classify decides which of the undecided processes belong. It returns false if one was in a transient state.
func (t *Tracker) classify() (stable bool) {
	for number, proof := range t.groups {
		t.groups[number] = groupProof{safeUntil: proof.safeUntil}
	}
	for _, r := range t.members {
		t.recordGroups(r)
	}
	// Try the relations first, because they need no environment to be read.
	t.admitAll(t.isRelated)
	traced := map[*row]markerVerdict{}
	t.admitAll(func(r *row) bool { return t.isRelated(r) || t.trace(r, traced) == ours })

	stable = true
	for _, r := range t.undecided {
		if traced[r] == foreign {
			r.membership = outsider
		}
		stable = stable && (traced[r] != transient || time.Since(r.firstSeen) > transientTimeout)
	}
	t.dropDecided()
	if stable {
		t.dropDeadProofs()
	}
	return stable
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

// dropDeadProofs forgets the groups and IDs of dead members. All of their orphans have been read by now.
func (t *Tracker) dropDeadProofs() {
	maps.DeleteFunc(t.groups, func(_ groupID, proof groupProof) bool { return !proof.held })
	clear(t.parents)
	for _, r := range t.members {
		t.parents[r.lineage.Own] = true
	}
}

func (t *Tracker) admit(r *row) {
	r.membership, t.members[r.PID], t.parents[r.lineage.Own] = member, r, true
	t.recordGroups(r)
	t.scheduler.watch(r.PID)
}

// recordGroups records a member's session and group as the run's. No process can join a session, so any session but
// the root's was started by a descendant. A group can be joined, so it counts only if a member started it.
func (t *Tracker) recordGroups(r *row) {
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

// isRelated reports whether a process has a member for its parent, had one, or is in a group or session of the run's.
func (t *Tracker) isRelated(r *row) bool {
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
func (t *Tracker) trace(r *row, traced map[*row]markerVerdict) markerVerdict {
	found, done := traced[r]
	if !done {
		traced[r] = foreign // ends a loop among rows that were read at different times
		found = t.traceAnew(r, traced)
		traced[r] = found
	}
	return found
}

func (t *Tracker) traceAnew(r *row, traced map[*row]markerVerdict) markerVerdict {
	parent, leader := t.living(r.Parent), t.living(r.Session)
	switch {
	case r.hidden:
		// Its pid may be another's by now.
		return envHidden
	case r.membership == member:
		return ours
	case r.membership == outsider || t.predatesRoot(r) || r.Parent == 0:
		return foreign
	case leader != nil && leader != r && r.Session != t.root.Session && t.trace(leader, traced) == foreign:
		return foreign
	case isOrphan(r, parent):
		return t.readMarker(r)
	case parent == nil:
		return transient
	}
	above := t.trace(parent, traced)
	if above == envHidden && r.Session == parent.Session {
		return t.readMarker(r)
	}
	return above
}

// isOrphan is a heuristic, because Linux does not show who is a subreaper.
func isOrphan(r, parent *row) bool {
	if r.Parent == 1 || parent == nil {
		return r.Parent == 1
	}
	// systemd --user adopts on a desktop, and Relay in WSL2. And no process is born outside its parent's session.
	return parent.Name == "systemd" || strings.HasPrefix(parent.Name, "Relay(") || r.Session != r.PID && r.Session != parent.Session
}

func (t *Tracker) readMarker(r *row) markerVerdict {
	// What the service manager starts looks like an orphan, and can have a client's environment too.
	if service := t.system.service(r.PID); service == "" && t.service != "" {
		return transient
	} else if service != t.service && service != t.system.service(t.root.PID) {
		return foreign
	}
	_, env, steady, err := t.system.image(r.PID)
	switch {
	case errors.Is(err, proc.ErrGone), len(env) == 0 && !steady:
		return transient
	case len(env) == 0:
		return envHidden
	case t.marked(r.Info, env):
		return ours
	}
	return foreign
}
