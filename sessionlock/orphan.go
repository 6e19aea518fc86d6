package sessionlock

import (
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/contain"
	"claude-leash/internal/proc"
)

// execTimeout is how long a process may show no environment before it is passed over.
const execTimeout = time.Second

// orphan returns the claude that a killed holder has left, if any. One that was killed
// as it started its claude has not named it, so that one is known by the run's marker.
func (r record) orphan() proc.ID {
	if r.Claude.PID > 0 && r.Claude.Alive() {
		return r.Claude
	}
	table, _ := proc.Table()
	for _, info := range table {
		leadsJob := info.Group == info.PID && info.Session != info.PID
		if !leadsJob || info.Zombie || info.Start < r.Holder.Front.Start {
			continue
		}
		env := environmentAfterExec(info.PID)
		if _, byClaude := claude.StarterOf(env); !byClaude && contain.Marker(r.Holder.String()).In(env) {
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

func (l *Lock) livingOrphan() (proc.Info, bool) {
	if l == nil || l.orphan.PID <= 0 {
		return proc.Info{}, false
	}
	info, err := l.orphan.Stat()
	return info, err == nil && !info.Zombie
}

// orphanedHolder finds a claude whose leash was killed, and which the registry does not show: it is still starting,
// or is leaving and has yet to write its last record. Only the lock's word speaks against it, so it is never evicted.
func (c Acquirer) orphanedHolder(id claude.SessionID, lock *Lock) *Holder {
	info, alive := lock.livingOrphan()
	if !alive {
		return nil
	}
	if entry, registered := c.Config.EntryOf(info.ID); registered && (entry.Status != "" || entry.Session.Is(id)) {
		return nil
	}
	holder := newHolder(id, info)
	holder.is, holder.unsettled, holder.orphaned = "its leash was killed", true, true
	return holder
}
