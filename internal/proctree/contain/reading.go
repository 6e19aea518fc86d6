package contain

import (
	"errors"
	"maps"
	"os"
	"slices"
	"time"

	"claude-leash/internal/sys/proc"
)

// Include names a process that is known to belong.
func (t *Tracker) Include(id proc.ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id.PID == t.system.self {
		return
	}
	info, err := t.system.stat(id.PID)
	if errors.Is(err, proc.ErrGone) || err == nil && info.ID != id {
		return
	}
	info.ID = id
	t.admit(t.enter(info))
}

// SetBusy says whether the family is likely to start processes, so that it is read often.
func (t *Tracker) SetBusy(busy bool) { t.pace.setBusy(busy) }

// Members reads what has changed in the process table, and lists those that provably belong.
func (t *Tracker) Members() (Snapshot, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Members come first: what one forked before it died is then on the list.
	if err := t.reread(slices.AppendSeq(slices.Clone(t.undecided), maps.Values(t.members))); err != nil {
		return Snapshot{}, err
	}
	// A newcomer that is gone before it is read may have left a child. On a busy machine there always is one.
	for tries, missed := 0, true; missed && tries < 3; tries++ {
		var err error
		if missed, err = t.readNew(); err != nil {
			return Snapshot{}, err
		}
	}
	settled := t.classify()
	return Snapshot{Members: t.byGeneration(), Settled: settled}, nil
}

// unreadable reports whether an error is about one process, rather than about this one's means to read any.
func unreadable(err error) bool {
	return errors.Is(err, os.ErrPermission) || errors.Is(err, proc.ErrMalformed)
}

func (t *Tracker) reread(rows []*row) error {
	for _, r := range rows {
		info, err := t.system.stat(r.PID)
		switch r.hidden = unreadable(err); {
		case r.hidden:
		case errors.Is(err, proc.ErrGone), err == nil && (info.ID != r.ID || info.Zombie):
			t.forget(r)
		case err != nil:
			return err
		default:
			r.Info = info
		}
	}
	return nil
}

// readNew reads the processes that are new since the last call, and reports whether one got away.
func (t *Tracker) readNew() (missed bool, err error) {
	entries, err := t.system.list()
	if err != nil {
		return false, err
	}
	t.listings++
	for _, present := range entries {
		r := t.rows[present.PID]
		if r == nil || r.serial != present.Serial {
			info, err := t.system.stat(present.PID)
			if missed = missed || info.Zombie || errors.Is(err, proc.ErrGone); errors.Is(err, proc.ErrGone) || unreadable(err) {
				continue
			} else if err != nil {
				return false, err
			}
			r = t.enter(info)
		}
		r.serial, r.listing = present.Serial, t.listings
	}
	for _, r := range t.rows {
		// A member is given up only on proof of its death.
		if r.listing != t.listings && r.membership != member {
			t.forget(r)
		}
	}
	return missed, nil
}

// enter returns the row of a process, which is new unless the process is known.
func (t *Tracker) enter(info proc.Info) *row {
	if known := t.rows[info.PID]; known != nil && known.ID == info.ID {
		known.Info = info
		return known
	} else if known != nil {
		t.forget(known)
	}
	r := &row{Info: info, membership: outsider, firstSeen: time.Now()}
	if info.PID != t.system.self && !info.Zombie {
		r.lineage, r.membership = t.system.lineage(info.PID), undecided
		t.undecided = append(t.undecided, r)
	}
	t.rows[info.PID] = r
	return r
}

func (t *Tracker) forget(r *row) {
	if r.membership = outsider; t.rows[r.PID] == r {
		delete(t.rows, r.PID)
		delete(t.members, r.PID)
	}
}

// byGeneration lists the members, each parent before its children. Start times can be equal, and pids wrap.
func (t *Tracker) byGeneration() []proc.Info {
	var list []proc.Info
	listed := map[int]bool{}
	var add func(r *row)
	add = func(r *row) {
		if r != nil && !r.hidden && !r.Zombie && !listed[r.PID] {
			listed[r.PID] = true
			add(t.members[r.Parent])
			list = append(list, r.Info)
		}
	}
	for _, pid := range slices.Sorted(maps.Keys(t.members)) {
		add(t.members[pid])
	}
	return list
}

// Track follows root, which need not be related to this process. marked recognises an orphan as the root's.
func Track(root proc.Info, marked func(proc.Info, proc.Env) bool) *Tracker {
	tracker := newTracker(thisSystem(), root, marked)
	tracker.Include(root.ID)
	return tracker
}

// trackOwn follows what is included later, and keeps reading by itself.
func trackOwn(self proc.Info, marker Marker) *Tracker {
	tracker := newTracker(thisSystem(), self, func(_ proc.Info, env proc.Env) bool { return marker.In(env) })
	tracker.pace = startPace(func() { _, _ = tracker.Members() })
	return tracker
}

func newTracker(on system, root proc.Info, marked func(proc.Info, proc.Env) bool) *Tracker {
	return &Tracker{
		system: on, root: root, service: on.service(root.PID), marked: marked,
		rows: map[int]*row{}, members: map[int]*row{}, groups: map[groupID]claim{}, parents: map[uint64]bool{},
	}
}
