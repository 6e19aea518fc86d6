package contain

import (
	"io/fs"
	"maps"
	"slices"

	"claude-leash/internal/sys/proc"
)

const simulatedMarker Marker = "run"

// simulated is a process, with the truth about it.
type simulated struct {
	proc.Info
	env     proc.Env
	service string
	lineage proc.Lineage
	// execing and hidden are what keep it from being read.
	execing, hidden bool
	descendant      bool
}

// kernel simulates a system's processes. Its few pids soon come round.
type kernel struct {
	processes  map[int]*simulated
	lastPID    int
	births     uint64
	hasLineage bool
	// reaper adopts the orphans.
	reaper *simulated
	// afterListing runs once, between a listing and the readings that follow it.
	afterListing func()
	stats        int

	init, shell, leash, claude *simulated
}

const simulatedPIDs = 40

// newKernel has a shell in a session of its own, a leash below it, and a claude that leads a group.
func newKernel() (*kernel, *Tracker) {
	k := &kernel{processes: map[int]*simulated{}}
	k.init = k.fork(&simulated{Info: proc.Info{Group: 1, Session: 1}, env: proc.Env{"HOME=/"}, service: "desktop"})
	k.reaper = k.init
	k.shell = k.setsid(k.fork(k.init))
	k.leash = k.fork(k.shell)
	k.claude = k.fork(k.leash)
	k.claude.Group, k.claude.env, k.claude.descendant = k.claude.PID, simulatedMarker.AddTo(k.claude.env), true
	return k, k.track(k.leash, k.leash.PID)
}

func (k *kernel) track(root *simulated, self int) *Tracker {
	on := system{list: k.list, stat: k.stat, image: k.image, lineage: k.lineage, service: k.service, self: self}
	tracker := newTracker(on, root.Info, func(_ proc.Info, env proc.Env) bool { return simulatedMarker.In(env) })
	tracker.Include(k.claude.ID)
	return tracker
}

func (k *kernel) inUse(pid int) bool {
	return slices.ContainsFunc(k.all(), func(p *simulated) bool { return p.PID == pid || p.Group == pid || p.Session == pid })
}

func (k *kernel) all() []*simulated {
	return slices.SortedFunc(maps.Values(k.processes), func(a, b *simulated) int { return a.PID - b.PID })
}

func (k *kernel) fork(parent *simulated) *simulated {
	// Time passes with each pid, just so much that a whole round of them takes pidCycle.
	for first := true; first || k.inUse(k.lastPID); first = false {
		k.lastPID, k.births = k.lastPID%simulatedPIDs+1, k.births+1
	}
	child := *parent
	child.ID, child.Parent = proc.ID{PID: k.lastPID, Start: k.births * pidCycle / simulatedPIDs}, parent.PID
	child.lineage = proc.Lineage{Own: k.births, Parent: parent.lineage.Own}
	k.processes[child.PID] = &child
	return &child
}

// forkAs lets pids go by until the wanted one is next.
func (k *kernel) forkAs(pid int, parent *simulated) *simulated {
	for {
		child := k.fork(parent)
		if child.PID == pid {
			return child
		}
		k.exit(child)
	}
}

func (k *kernel) setsid(p *simulated) *simulated {
	if !slices.ContainsFunc(k.all(), func(other *simulated) bool { return other.Group == p.PID }) {
		p.Group, p.Session = p.PID, p.PID
	}
	return p
}

func (k *kernel) exit(p *simulated) {
	delete(k.processes, p.PID)
	for _, child := range k.processes {
		if child.Parent == p.PID {
			child.Parent = k.reaper.PID
		}
	}
}

// orphan starts a process through a parent that exits at once. prepare changes that parent.
func (k *kernel) orphan(of *simulated, prepare ...func(*simulated) *simulated) *simulated {
	middle := k.fork(of)
	for _, step := range prepare {
		step(middle)
	}
	defer k.exit(middle)
	return k.fork(middle)
}

func clearEnv(p *simulated) *simulated {
	p.env = nil
	return p
}

func leakMarker(p *simulated) *simulated {
	p.env = simulatedMarker.AddTo(p.env)
	return p
}

func (k *kernel) list() ([]proc.Entry, error) {
	var entries []proc.Entry
	for _, p := range k.all() {
		if !p.hidden {
			entries = append(entries, proc.Entry{PID: p.PID, Serial: p.lineage.Own})
		}
	}
	if interfere := k.afterListing; interfere != nil {
		k.afterListing = nil
		interfere()
	}
	return entries, nil
}

func (k *kernel) stat(pid int) (proc.Info, error) {
	k.stats++
	p := k.processes[pid]
	switch {
	case p == nil:
		return proc.Info{}, proc.ErrGone
	case p.hidden:
		return proc.Info{}, fs.ErrPermission
	default:
		return p.Info, nil
	}
}

func (k *kernel) image(pid int) ([]string, proc.Env, bool, error) {
	p := k.processes[pid]
	switch {
	case p == nil:
		return nil, nil, false, proc.ErrGone
	case p.execing:
		return nil, nil, false, nil
	default:
		return []string{"program"}, p.env, true, nil
	}
}

func (k *kernel) lineage(pid int) proc.Lineage {
	if p := k.processes[pid]; p != nil && k.hasLineage {
		return p.lineage
	}
	return proc.Lineage{}
}

func (k *kernel) service(pid int) string {
	if p := k.processes[pid]; p != nil {
		return p.service
	}
	return ""
}
