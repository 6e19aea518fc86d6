package proc

import (
	"cmp"
	"os"
	"slices"
	"sync"
)

// Tracker follows a family through readings of the process table, where no subreaper can hold it together.
type Tracker struct {
	mu sync.Mutex
	// since is the start of the family's founder: nothing older can belong to it.
	since uint64
	// homeSession is the founder's session, which strangers share.
	homeSession int
	// parent is the process whose children all belong, though it does not, or 0.
	parent    int
	strangers []int
	marked    func(Info, Env) bool
	known     map[ID]bool
}

// Track follows founder, which need not be related to this process. marked recognises an orphan as the founder's.
func Track(founder Info, marked func(Info, Env) bool) *Tracker {
	return &Tracker{since: founder.Start, homeSession: founder.Session, marked: marked, known: map[ID]bool{founder.ID: true}}
}

func trackOwn(self Info, strangers []int, marker Marker) *Tracker {
	tracker := &Tracker{
		since: self.Start, homeSession: self.Session, strangers: strangers, known: map[ID]bool{},
		marked: func(_ Info, env Env) bool { return marker.In(env) },
	}
	if self.PID != 1 {
		tracker.parent = self.PID
	}
	return tracker
}

// Include names a process that is known to belong.
func (t *Tracker) Include(id ID) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.known[id] = true
}

// Members reads the process table and lists those that provably belong.
func (t *Tracker) Members() (Census, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	table, err := Table()
	if err != nil {
		return Census{}, err
	}
	table = slices.DeleteFunc(table, func(p Info) bool { return p.Start < t.since || p.Zombie || p.PID == os.Getpid() })
	slices.SortStableFunc(table, func(a, b Info) int { return cmp.Compare(a.Start, b.Start) })

	census := Census{Settled: true}
	pids, sessions, known := map[int]bool{}, map[int]bool{}, map[ID]bool{}
	for _, p := range table {
		belongs := t.known[p.ID] || pids[p.Parent] || sessions[p.Session] ||
			t.parent != 0 && p.Parent == t.parent && !slices.Contains(t.strangers, p.PID)
		if !belongs {
			env, _ := Environ(p.PID)
			belongs = t.marked(p, env)
		}
		if !belongs {
			continue
		}
		census.Members = append(census.Members, p)
		census.Settled = census.Settled && t.known[p.ID]
		pids[p.PID], known[p.ID] = true, true
		if p.Session == p.PID && p.Session != t.homeSession {
			sessions[p.Session] = true
		}
	}
	t.known = known
	return census, nil
}

const trackerLimit = "a process that leaves its parent, its session and its environment before the leash has seen it is not ended."

// ticket is a pid, and a number that changes when the pid is used again.
type ticket struct {
	pid    int
	serial uint64
}
