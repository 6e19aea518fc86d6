package lifecycle

import (
	"slices"
	"strings"
	"time"
)

// The waits of a teardown, after claude's own grace.
const (
	// DescendantGrace lies between SIGTERM and SIGKILL.
	DescendantGrace = time.Second
	// KillPatience is how long a process may outlast SIGKILL before it counts as unkillable.
	KillPatience = 2 * time.Second
)

// Origin is the part of claude that started a process.
type Origin int

const (
	// OriginOther is an MCP server, or anything unknown.
	OriginOther Origin = iota
	OriginHook
	OriginBash
)

// Process is what is known about one of claude's descendants.
type Process struct {
	Args   []string
	Origin Origin
	// Attached is true of a hook or task that claude was still running, and of what it runs in turn.
	Attached bool
	// Keep is true if it was started with CLAUDE_LEASH_KEEP=1.
	Keep bool
	// Background is true of claude's background service, and of all that belongs to a session there.
	Background bool
	// Multiplexed is true if its environment ties it to a terminal multiplexer other than the leash's own.
	Multiplexed bool
	// Parent is why its parent is spared.
	Parent Pardon
}

// Pardon is why a process is spared. Without one, it is killed.
type Pardon string

const (
	NoPardon         Pardon = ""
	PardonKeep       Pardon = "asked to be kept"
	PardonPattern    Pardon = "spare pattern"
	PardonBackground Pardon = "background service"
	PardonDaemon     Pardon = "shared daemon"
	PardonDesktop    Pardon = "desktop program"
	PardonHook       Pardon = "detached by a hook"
	PardonLeftover   Pardon = "leftover"
)

// Pardon is the spare list.
func (p Policy) Pardon(process Process, keepLeftovers bool) Pardon {
	line := strings.Join(process.Args, " ")
	switch builtIn := builtInPardon(process.Args); {
	case process.Parent != NoPardon:
		return process.Parent
	case process.Keep:
		return PardonKeep
	case slices.ContainsFunc(p.Spare, func(pattern string) bool { return matchGlob(pattern, line) }):
		return PardonPattern
	case process.Background:
		return PardonBackground
	case builtIn != NoPardon:
		return builtIn
	case process.Multiplexed:
		return PardonDaemon
	case process.Attached:
		return NoPardon
	case process.Origin == OriginHook:
		return PardonHook
	case process.Origin == OriginBash && keepLeftovers:
		return PardonLeftover
	}
	return NoPardon
}
