package proc

import (
	"errors"
	"slices"
	"strings"
)

// Family is the set of processes that one run started.
type Family interface {
	// Members lists the living ones, each parent before its children.
	Members() (Census, error)
	// Include names a process that is known to belong.
	Include(ID)
}

// Census is one reading of a family.
type Census struct {
	Members []Info
	// Settled is false if processes came or went during the reading, so that some may be missing.
	Settled bool
}

// Marker is a word in the environment of every process of one run.
type Marker string

// MarkerVariable holds the markers of all the runs that a process descends from.
const MarkerVariable = "CLAUDE_LEASH_RUN"

// AddTo returns env with the marker in it.
func (m Marker) AddTo(env Env) Env {
	return env.With(MarkerVariable, strings.TrimSpace(env.Get(MarkerVariable)+" "+string(m)))
}

// In reports whether env carries the marker.
func (m Marker) In(env Env) bool {
	return slices.Contains(strings.Fields(env.Get(MarkerVariable)), string(m))
}

// Adopt returns the family of all that this process starts from now on, with marker in its environment.
func Adopt(self Info, marker Marker) (Family, error) {
	// A shell that execs the leash leaves it its own children, and PID 1 adopts anyone's.
	// Being their new parent would then prove nothing.
	if self.PID != 1 && childless() && becomeSubreaper() {
		return adopted{self}, nil
	}
	return trackOwn(self, marker), nil
}

// adopted is the family of a subreaper, which no descendant can leave.
type adopted struct{ self Info }

func (adopted) Include(ID) {}

func (a adopted) Members() (Census, error) {
	lookup := lookUpChildren()
	before, err := lookup.of(a.self.PID)
	if err != nil {
		return Census{}, err
	}
	census := Census{Members: lookup.descend(a.self, before)}
	// Whatever the walk missed is below a living child, or has changed the list of children.
	after, err := lookUpChildren().of(a.self.PID)
	census.Settled = slices.Equal(before, after) && !slices.ContainsFunc(after, func(pid int) bool {
		info, err := Stat(pid)
		return info.Zombie || errors.Is(err, ErrGone)
	})
	return census, err
}

// childLookup finds children the quick way where the system has one, else from one reading of the table.
type childLookup struct{ byParent map[int][]int }

func lookUpChildren() *childLookup { return &childLookup{} }

func (l *childLookup) of(pid int) ([]int, error) {
	if l.byParent == nil {
		if pids, err := children(pid); !errors.Is(err, errors.ErrUnsupported) {
			return pids, err
		}
		table, err := Table()
		if err != nil {
			return nil, err
		}
		l.byParent = map[int][]int{}
		for _, info := range table {
			l.byParent[info.Parent] = append(l.byParent[info.Parent], info.PID)
		}
	}
	return l.byParent[pid], nil
}

// descend lists the living among pids, which are children of root, and all that is below them.
func (l *childLookup) descend(root Info, pids []int) []Info {
	var found []Info
	seen := map[int]bool{root.PID: true}
	admit := func(parent Info, pids []int) {
		// The youngest come first: a chain that forks and exits is only ever caught at its tip.
		for _, pid := range slices.Backward(pids) {
			// Reading the parent again rules out a pid that was recycled since the list was made.
			if info, err := Stat(pid); err == nil && !info.Zombie && !seen[pid] && info.Parent == parent.PID {
				found, seen[pid] = append(found, info), true
			}
		}
	}
	admit(root, pids)
	for i := 0; i < len(found); i++ {
		below, _ := l.of(found[i].PID)
		admit(found[i], below)
	}
	return found
}

// Descendants lists what is below a process now. It misses whatever has been reparented.
func Descendants(root Info) []Info {
	lookup := lookUpChildren()
	pids, _ := lookup.of(root.PID)
	return lookup.descend(root, pids)
}
