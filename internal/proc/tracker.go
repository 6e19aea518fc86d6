package proc

import (
	"errors"
	"maps"
	"os"
	"slices"
	"sync"
	"time"
)

const trackerLimit = "a process that leaves its parent, its session and its environment before the leash has seen it is not ended."

// doubtPatience is how long a process in the middle of an exec, or of losing its parent, keeps a census unsettled.
const doubtPatience = 250 * time.Millisecond

// ticket is a pid, and a number that changes when the pid is used again.
type ticket struct {
	pid    int
	serial uint64
}

// system is all that a tracker asks of the kernel.
type system struct {
	// roll lists the processes, at a fraction of the cost of reading them.
	roll    func() ([]ticket, error)
	stat    func(pid int) (Info, error)
	image   func(pid int) (args []string, env Env, steady bool, err error)
	lineage func(pid int) lineage
	// service names what a process inherits from its parent, and not from a client of the service manager.
	service func(pid int) string
	self    int
}

func thisSystem() system { return system{roll, Stat, Image, lineageOf, serviceOf, os.Getpid()} }

type standing uint8

const (
	undecided standing = iota
	member
	stranger
)

// row is what is known of one process. That of a stranger is never read again.
type row struct {
	Info
	lineage  lineage
	standing standing
	// hidden is true of a member that cannot be read at present.
	hidden bool
	serial uint64
	// rollCall is the last one that the process answered.
	rollCall  uint64
	firstSeen time.Time
}

// Tracker follows a family through readings of the process table, where no subreaper can hold it together.
// What counts as proof of belonging is in kinship.go.
type Tracker struct {
	mu     sync.Mutex
	system system
	// Nothing older than the founder can belong, and strangers may share its group and session.
	founder Info
	service string
	marked  func(Info, Env) bool

	rows      map[int]*row
	members   map[int]*row
	undecided []*row
	rollCalls uint64
	circles   map[circle]claim
	// parents has the lineage of each member, for as long as an orphan of it may be unknown.
	parents map[uint64]bool

	// pace is nil for a tracker that reads only when it is asked.
	pace *pace
}

// Track follows founder, which need not be related to this process. marked recognises an orphan as the founder's.
func Track(founder Info, marked func(Info, Env) bool) *Tracker {
	tracker := newTracker(thisSystem(), founder, marked)
	tracker.Include(founder.ID)
	return tracker
}

// trackOwn follows what is included later, and keeps reading by itself.
func trackOwn(self Info, marker Marker) *Tracker {
	tracker := newTracker(thisSystem(), self, func(_ Info, env Env) bool { return marker.In(env) })
	tracker.pace = startPace(func() { _, _ = tracker.Members() })
	return tracker
}

func newTracker(on system, founder Info, marked func(Info, Env) bool) *Tracker {
	return &Tracker{
		system: on, founder: founder, service: on.service(founder.PID), marked: marked,
		rows: map[int]*row{}, members: map[int]*row{}, circles: map[circle]claim{}, parents: map[uint64]bool{},
	}
}

// Include names a process that is known to belong.
func (t *Tracker) Include(id ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if id.PID == t.system.self {
		return
	}
	info, err := t.system.stat(id.PID)
	if errors.Is(err, ErrGone) || err == nil && info.ID != id {
		return
	}
	info.ID = id
	t.admit(t.enter(info))
}

// Busy says whether the family is likely to start processes, so that it is read often.
func (t *Tracker) Busy(busy bool) { t.pace.setBusy(busy) }

// Members reads what has changed in the process table, and lists those that provably belong.
func (t *Tracker) Members() (Census, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	// Members come first: what one forked before it died is then on the roll.
	if err := t.reread(slices.AppendSeq(slices.Clone(t.undecided), maps.Values(t.members))); err != nil {
		return Census{}, err
	}
	// A newcomer that is gone before it is read may have left a child. On a busy machine there always is one.
	for tries, missed := 0, true; missed && tries < 3; tries++ {
		var err error
		if missed, err = t.callRoll(); err != nil {
			return Census{}, err
		}
	}
	settled := t.judge()
	return Census{Members: t.byGeneration(), Settled: settled}, nil
}

// unreadable reports whether an error is about one process, rather than about this one's means to read any.
func unreadable(err error) bool {
	return errors.Is(err, os.ErrPermission) || errors.Is(err, errMalformed)
}

func (t *Tracker) reread(rows []*row) error {
	for _, r := range rows {
		info, err := t.system.stat(r.PID)
		switch r.hidden = unreadable(err); {
		case r.hidden:
		case errors.Is(err, ErrGone), err == nil && (info.ID != r.ID || info.Zombie):
			t.forget(r)
		case err != nil:
			return err
		default:
			r.Info = info
		}
	}
	return nil
}

// callRoll reads the processes that are new since the last call, and reports whether one got away.
func (t *Tracker) callRoll() (missed bool, err error) {
	tickets, err := t.system.roll()
	if err != nil {
		return false, err
	}
	t.rollCalls++
	for _, present := range tickets {
		r := t.rows[present.pid]
		if r == nil || r.serial != present.serial {
			info, err := t.system.stat(present.pid)
			if missed = missed || info.Zombie || errors.Is(err, ErrGone); errors.Is(err, ErrGone) || unreadable(err) {
				continue
			} else if err != nil {
				return false, err
			}
			r = t.enter(info)
		}
		r.serial, r.rollCall = present.serial, t.rollCalls
	}
	for _, r := range t.rows {
		// A member is given up only on proof of its death.
		if r.rollCall != t.rollCalls && r.standing != member {
			t.forget(r)
		}
	}
	return missed, nil
}

// enter returns the row of a process, which is new unless the process is known.
func (t *Tracker) enter(info Info) *row {
	if known := t.rows[info.PID]; known != nil && known.ID == info.ID {
		known.Info = info
		return known
	} else if known != nil {
		t.forget(known)
	}
	r := &row{Info: info, standing: stranger, firstSeen: time.Now()}
	if info.PID != t.system.self && !info.Zombie {
		r.lineage, r.standing = t.system.lineage(info.PID), undecided
		t.undecided = append(t.undecided, r)
	}
	t.rows[info.PID] = r
	return r
}

func (t *Tracker) forget(r *row) {
	if r.standing = stranger; t.rows[r.PID] == r {
		delete(t.rows, r.PID)
		delete(t.members, r.PID)
	}
}

// byGeneration lists the members, each parent before its children. Start times can be equal, and pids wrap.
func (t *Tracker) byGeneration() []Info {
	var list []Info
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
