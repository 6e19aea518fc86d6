package sessionlock

import (
	"time"

	"claude-leash/internal/claude/children"
	"claude-leash/internal/control"
	"claude-leash/internal/proctree/contain"
	"claude-leash/internal/sys/proc"
)

// execTimeout is how long a process may show no environment before it is passed over.
const execTimeout = time.Second

// findOrphan returns the claude that a killed holder has left, if any. One that was killed
// as it started its claude has not named it, so that one is known by the run's marker.
func findOrphan(holder control.Address, named proc.ID) proc.ID {
	if named.PID > 0 && named.Alive() {
		return named
	}
	table, _ := proc.Table()
	for _, info := range table {
		leadsJob := info.Group == info.PID && info.Session != info.PID
		if !leadsJob || info.Zombie || info.Start < holder.Front.Start {
			continue
		}
		env := environmentAfterExec(info.PID)
		if _, byClaude := children.StarterOf(env); !byClaude && contain.Marker(holder.String()).In(env) {
			return info.ID
		}
	}
	return proc.ID{}
}

func environmentAfterExec(pid int) proc.Env {
	for start := time.Now(); ; time.Sleep(time.Millisecond) {
		if _, env, steady, err := proc.Image(pid); steady || err != nil || time.Since(start) > execTimeout {
			return env
		}
	}
}
