// Package contain knows which processes belong to a run, through a subreaper or, without one, a tracker.
package contain

import (
	"slices"
	"strings"

	"claude-leash/internal/sys/proc"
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

// Snapshot is one scan of a container.
type Snapshot struct {
	Members []proc.Info
	// Stable is false if processes came or went during the reading, so that some may be missing.
	Stable bool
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
