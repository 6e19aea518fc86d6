package contain

import (
	"errors"
	"slices"

	"claude-leash/internal/sys/proc"
)

// Adopt returns the family of all that this process starts from now on, with marker in its environment.
func Adopt(self proc.Info, marker Marker) (Container, error) {
	// A shell that execs the leash leaves it its own children, and PID 1 adopts anyone's.
	// Being their new parent would then prove nothing.
	if self.PID != 1 && proc.Childless() && proc.BecomeSubreaper() {
		return subreaper{self}, nil
	}
	return trackOwn(self, marker), nil
}

// subreaper is the family of a subreaper, which no descendant can leave.
type subreaper struct{ self proc.Info }

func (subreaper) Include(proc.ID) {}

func (subreaper) SetBusy(bool) {}

func (a subreaper) Members() (Snapshot, error) {
	lookup := new(proc.ChildLookup)
	before, err := lookup.Of(a.self.PID)
	if err != nil {
		return Snapshot{}, err
	}
	snapshot := Snapshot{Members: lookup.Descend(a.self, before)}
	// Whatever the walk missed is below a living child, or has changed the list of children.
	after, err := new(proc.ChildLookup).Of(a.self.PID)
	snapshot.Settled = slices.Equal(before, after) && !slices.ContainsFunc(after, func(pid int) bool {
		info, err := proc.Stat(pid)
		return info.Zombie || errors.Is(err, proc.ErrGone)
	})
	return snapshot, err
}
