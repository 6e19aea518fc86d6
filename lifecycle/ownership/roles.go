package ownership

import (
	"slices"
	"strings"
	"time"
)

// This file tells the tasks, hooks and MCP servers that claude runs from what those have left behind.

// isTask reports whether claude itself started d, as a command of the Bash tool.
func (c *Classifier) isTask(d, parent *Descendant, claudeLives bool) bool {
	switch {
	case d.Origin != OriginBash || d.Session != d.ID.PID:
		return false
	case parent != nil:
		return parent.Claude
	}
	return !claudeLives && (d.TaskShell || c.known[d.ID].task)
}

// isPartOfTask covers what claude ends with a task: its process group, and all that is still below it.
func (c *Classifier) isPartOfTask(d *Descendant, byPID map[int]*Descendant, claudeLives bool) bool {
	parent, leader := byPID[d.ParentPID], byPID[d.Group]
	if parent != nil && parent.Attached && parent.Origin == OriginBash && d.Origin == OriginBash {
		return true
	}
	return leader != nil && c.isTask(leader, byPID[leader.ParentPID], claudeLives)
}

// isPartOfHook is true of a hook that is still running, and of what it runs in its own session.
func (d *Descendant) isPartOfHook(parent *Descendant, claudeLives bool, shutdownAt func() time.Time) bool {
	switch {
	case parent != nil && !parent.Claude:
		return parent.Attached && parent.Session == d.Session
	case d.Origin != OriginHook || d.Session != d.ID.PID:
		return false
	case parent != nil:
		return true
	case claudeLives || !d.Piped:
		return false
	}
	// Claude leaves an async SessionEnd hook running on purpose, so that one counts as detached.
	return shutdownAt == nil || !d.bornSince(shutdownAt())
}

func (d *Descendant) bornSince(moment time.Time) bool {
	return !moment.IsZero() && !d.Born.To.Before(moment)
}

// RunsSessionEndHook reports whether d is a hook that a claude waits for as it shuts down.
// Claude leaves its registry before it starts those, so any hook of an unregistered claude may be one.
func (d *Descendant) RunsSessionEndHook(signalledAt time.Time, registered func() bool) bool {
	return d.Origin == OriginHook && d.Attached && (d.bornSince(signalledAt) || !registered())
}

// isServer follows claude's end of the MCP connection: a server and its launchers have the other end on stdin.
func (c *Classifier) isServer(d, parent *Descendant) bool {
	known, seen := c.known[d.ID]
	switch {
	case d.Origin != OriginServer || d.Input == 0:
		return false
	case parent != nil && parent.Origin != OriginServer:
		return true
	case parent == nil && seen && !known.tentative:
		return known.server
	case d.Group == d.ID.PID || slices.ContainsFunc(d.Args, isURL):
		// A browser that a server opens for a login can inherit its streams.
		return false
	case parent == nil:
		return d.Group == c.claudeGroup
	}
	return parent.Server && parent.Input == d.Input
}

func isURL(arg string) bool { return strings.Contains(arg, "://") }
