// Package contain knows which processes belong to a run, through a subreaper or, without one, a tracker.
package contain

import (
	"errors"
	"slices"
	"strings"

	"claude-leash/internal/proc"
)

// Container is the set of processes that one run started.
type Container interface {
	// Members lists the living ones, each parent before its children.
	Members() (Snapshot, error)
	// Include names a process that is known to belong.
	Include(proc.ID)
	// SetBusy says whether new processes are likely, for an implementation that has to poll.
	SetBusy(bool)
}

// Snapshot is one reading of a family.
type Snapshot struct {
	Members []proc.Info
	// Settled is false if processes came or went during the reading, so that some may be missing.
	Settled bool
}

// Marker is a word in the environment of every process of one run.
type Marker string

// MarkerVariable holds the markers of all the runs that a process descends from.
const MarkerVariable = "CLAUDE_LEASH_RUN"

// AddTo returns env with the marker in it.
func (m Marker) AddTo(env proc.Env) proc.Env {
	return env.With(MarkerVariable, strings.TrimSpace(env.Get(MarkerVariable)+" "+string(m)))
}

// In reports whether env carries the marker.
func (m Marker) In(env proc.Env) bool {
	return slices.Contains(strings.Fields(env.Get(MarkerVariable)), string(m))
}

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
