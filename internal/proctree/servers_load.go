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

// read takes the endpoints from the caller, because they are costly and a baseline does not need them.
func (m *serverMeter) read(servers []ownership.RunningServer, endpoints map[int][]proc.Endpoint) []ownership.Load {
	usages := make([]ownership.ServerUsage, len(servers))
	for i, server := range servers {
		usage := ownership.ServerUsage{ID: server.Top().ID, Born: server.Top().Born.From}
		for _, process := range server.Processes {
			usage.CPU += proc.CPUTime(process.ID.PID)
			usage.Listens = usage.Listens || slices.ContainsFunc(endpoints[process.ID.PID], func(e proc.Endpoint) bool { return e.Listening })
		}
		usages[i] = usage
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.meter.Read(time.Now(), usages)
}

func endpointsOf(servers []ownership.RunningServer) map[int][]proc.Endpoint {
	var pids []int
	for _, server := range servers {
		for _, process := range server.Processes {
			pids = append(pids, process.ID.PID)
		}
	}
	return proc.Endpoints(pids)
}

func evidenceOf(members []Member) []*ownership.Descendant {
	descendants := make([]*ownership.Descendant, len(members))
	for i, member := range members {
		descendants[i] = member.evidence
	}
	return descendants
}

// ServerObstacle finds an MCP server in a scan of which it is too early to tell, or else one that is busy.
func (t *Tree) ServerObstacle(members []Member, claudePID int) lifecycle.Obstacle {
	servers := ownership.RunningServers(evidenceOf(members))
	loads := t.servers.read(servers, endpointsOf(servers))
	obstacle, at := lifecycle.ServerStarting, slices.Index(loads, ownership.Starting)
	if at < 0 {
		obstacle, at = lifecycle.ServerBusy, slices.Index(loads, ownership.Busy)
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
