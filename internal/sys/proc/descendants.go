package proc

import (
	"errors"
	"slices"
)

// ChildLookup finds children the quick way where the system has one, else from one reading of the table.
type ChildLookup struct{ byParent map[int][]int }

// Of lists the children of pid.
func (l *ChildLookup) Of(pid int) ([]int, error) {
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

// Descend lists the living among pids, which are children of root, and all that is below them.
func (l *ChildLookup) Descend(root Info, pids []int) []Info {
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
		below, _ := l.Of(found[i].PID)
		admit(found[i], below)
	}
	return found
}

// Descendants lists what is below a process now. It misses whatever has been reparented.
func Descendants(root Info) []Info {
	lookup := new(ChildLookup)
	pids, _ := lookup.Of(root.PID)
	return lookup.Descend(root, pids)
}
