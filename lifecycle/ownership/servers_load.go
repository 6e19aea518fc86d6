package ownership

import (
	"maps"
	"time"
)

const (
	// busyShare is the part of a core, as a divisor, above which a server is busy.
	busyShare = 100
	// clockNoise is the processor time that proves nothing, for the system counts it in ticks.
	clockNoise = 20 * time.Millisecond
	// restTime is how long a server that was active has to rest before it counts as resting.
	restTime = time.Second
	// usualStart is how long an active server is said to be starting. longestStart is how long claude waits for one.
	usualStart   = 10 * time.Second
	longestStart = 30 * time.Second
)

// Load is whether an MCP server does something by itself.
type Load int

const (
	Resting Load = iota
	// Starting is doubt, which a reading after a second or two may settle.
	Starting
	Busy
)

// ServerUsage is one reading of a server, with all that is below it.
type ServerUsage struct {
	ID   ProcessID
	Born time.Time
	// CPU is the processor time since its birth.
	CPU     time.Duration
	Listens bool
}

// LoadMeter tells which servers are busy. The zero LoadMeter is ready for use.
type LoadMeter struct {
	baselines map[ProcessID]baseline
}

// baseline is the reading from which a server's processor time counts.
type baseline struct {
	at  time.Time
	cpu time.Duration
	// final is true if it was taken after the server's start, and since the session went quiet.
	final bool
	load  Load
}

// NoteActivity sets aside what the servers have done up to the next reading.
func (m *LoadMeter) NoteActivity() {
	for id, base := range m.baselines {
		base.final = false
		m.baselines[id] = base
	}
}

// Settled is false while a later reading would give some server a better baseline.
func (m *LoadMeter) Settled() bool {
	for base := range maps.Values(m.baselines) {
		if !base.final {
			return false
		}
	}
	return true
}

// Read takes a reading of every server, and returns their loads in the same order.
func (m *LoadMeter) Read(now time.Time, servers []ServerUsage) []Load {
	loads := make([]Load, len(servers))
	baselines := make(map[ProcessID]baseline, len(servers))
	for i, server := range servers {
		base, known := m.baselines[server.ID]
		if !known {
			base.at = server.Born
		}
		base = base.next(now, server)
		baselines[server.ID], loads[i] = base, base.load
		if server.Listens {
			loads[i] = Busy
		}
	}
	m.baselines = baselines
	return loads
}

func (b baseline) next(now time.Time, server ServerUsage) baseline {
	window, age := now.Sub(b.at), now.Sub(server.Born)
	active := server.CPU-b.cpu > max(window/busyShare, clockNoise)
	switch {
	case !active && window >= restTime:
		b.load = Resting
	case !active:
		// Too short a rest changes nothing.
	case b.final, b.load != Resting && b.at.Sub(server.Born) >= usualStart:
		b.load = Busy
	default:
		b.load = Starting
	}
	if started := age >= longestStart; !b.final && (active || started) {
		b.at, b.cpu, b.final = now, server.CPU, started
	}
	return b
}

// RunningServer is a process that claude may have started as a stdio MCP server, with what is below it.
type RunningServer struct {
	// Processes begins with the topmost.
	Processes []*Descendant
	// Orphan is true of what a server has detached, or a launcher has left.
	Orphan bool
}

// Top is the process that claude started, unless the server is an orphan.
func (s RunningServer) Top() *Descendant { return s.Processes[0] }

// RunningServers finds the servers of the run's own claude. descendants has each parent before its children.
func RunningServers(descendants []*Descendant) (servers []RunningServer) {
	byPID := make(map[int]*Descendant, len(descendants))
	for _, d := range descendants {
		byPID[d.ID.PID] = d
	}
	serverOf := map[int]int{}
	for _, d := range descendants {
		parent := byPID[d.ParentPID]
		index, below := serverOf[d.ParentPID]
		// Hooks and tasks are never in claude's group. A launcher may have wiped the environment.
		started := d.StartedByClaude && d.Group == parent.Group && (d.Origin == OriginServer || d.Origin == OriginOther && d.Wiped)
		orphan := parent == nil && d.Origin == OriginServer && d.Spared == NotSpared
		switch {
		case d.Claude:
		case below:
			serverOf[d.ID.PID] = index
			servers[index].Processes = append(servers[index].Processes, d)
		case started, orphan:
			serverOf[d.ID.PID] = len(servers)
			servers = append(servers, RunningServer{Processes: []*Descendant{d}, Orphan: orphan})
		}
	}
	return servers
}
