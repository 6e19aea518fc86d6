package proctree

import (
	"slices"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle/ownership"
)

// closeDelay is how long the sockets of an exiting process may outlast its descriptors.
const closeDelay = 50 * time.Millisecond

// DaemonsInUse finds the daemons among targets that an MCP server has detached, and that have a client elsewhere.
func DaemonsInUse(targets []Member) map[ownership.ProcessID]bool {
	descendants := make([]*ownership.Descendant, len(targets))
	for i, member := range targets {
		descendants[i] = member.evidence
	}
	inUse, _ := bounded.Call(giveUpTimeout, func() map[ownership.ProcessID]bool {
		return ownership.DaemonsInUse(descendants, &connections{})
	})
	return inUse
}

// connections is the system's ownership.Connections. It reads the sockets once, and only if a daemon has any.
type connections struct{ byPID map[int][]proc.Endpoint }

func (c *connections) HasClientOutside(server ownership.ProcessID, inside []ownership.ProcessID) bool {
	if c.byPID == nil && !proc.HasSockets(server.PID) {
		return false
	}
	if c.byPID == nil {
		pids := make([]int, len(inside))
		for i, id := range inside {
			pids[i] = id.PID
		}
		c.byPID = proc.Endpoints(pids)
	}
	// A daemon that forks for each client may keep the listener in the parent alone.
	var held []proc.Endpoint
	for _, id := range inside {
		held = append(held, c.byPID[id.PID]...)
	}
	return slices.ContainsFunc(c.byPID[server.PID], func(connection proc.Endpoint) bool {
		isPeer := func(other proc.Endpoint) bool { return other.Own == connection.Peer }
		return connection.AcceptedOn(held) && !slices.ContainsFunc(held, isPeer) && staysOpen(server.PID, connection)
	})
}

// staysOpen rules out a client of the run's own that was exiting while its descriptors were read.
func staysOpen(pid int, connection proc.Endpoint) bool {
	time.Sleep(closeDelay)
	return slices.Contains(proc.Endpoints([]int{pid})[pid], connection)
}
