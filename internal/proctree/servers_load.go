package proctree

import (
	"cmp"
	"slices"
	"sync"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/claude/children"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/lifecycle/ownership"
)

// serverMeter feeds an ownership.LoadMeter from the system.
type serverMeter struct {
	mu    sync.Mutex
	meter ownership.LoadMeter
}

func (m *serverMeter) noteActivity() {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.meter.NoteActivity()
}

func (m *serverMeter) settled() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.meter.Settled()
}

// read takes listens from the caller, because that question is costly and a baseline does not need it.
func (m *serverMeter) read(servers []ownership.RunningServer, listens func(pid int) bool) []ownership.Load {
	usages := make([]ownership.ServerUsage, len(servers))
	for i, server := range servers {
		usage := ownership.ServerUsage{ID: server.Top().ID, Born: server.Top().Born.From}
		for _, process := range server.Processes {
			usage.CPU += proc.CPUTime(process.ID.PID)
			usage.Listens = usage.Listens || listens(process.ID.PID)
		}
		usages[i] = usage
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.meter.Read(time.Now(), usages)
}

func evidenceOf(members []Member) []*ownership.Descendant {
	descendants := make([]*ownership.Descendant, len(members))
	for i, member := range members {
		descendants[i] = member.evidence
	}
	return descendants
}

// ServerObstacle finds an MCP server in a scan that is busy, or else one of which it is too early to tell.
func (t *Tree) ServerObstacle(members []Member, claudePID int) lifecycle.Obstacle {
	servers := ownership.RunningServers(evidenceOf(members))
	loads := t.servers.read(servers, proc.Listens)
	obstacle, at := lifecycle.ServerBusy, slices.Index(loads, ownership.Busy)
	if at < 0 {
		obstacle, at = lifecycle.ServerStarting, slices.Index(loads, ownership.Starting)
	}
	if at < 0 {
		return lifecycle.Obstacle{}
	}
	top := servers[at].Top()
	name, _ := bounded.Call(readTimeout, func() string {
		args, env, _, _ := proc.Image(claudePID)
		folder, _ := proc.WorkingDir(claudePID)
		configured := children.ConfiguredServers(args, env, folder.Path)
		return ownership.ServerName(configured, ownership.MatchServers(configured, launchesOf(servers))[at])
	})
	// A command line may hold a secret, and the obstacle goes into the log.
	info, _ := proc.Stat(top.ID.PID)
	return obstacle.About(cmp.Or(name, info.Name))
}

// launchesOf can block.
func launchesOf(servers []ownership.RunningServer) []ownership.Launch {
	launches := make([]ownership.Launch, len(servers))
	for i, server := range servers {
		launches[i].Args = server.Top().Args
		launches[i].Env, _ = proc.Environ(server.Top().ID.PID)
	}
	return launches
}
