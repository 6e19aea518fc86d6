package guardian

import (
	"os"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"claude-leash/internal/control"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/sessionlock"
)

// repairOnRequest serves a verb or a newcomer that misses the socket.
func (g *guardian) repairOnRequest() {
	requests := make(chan os.Signal, 1)
	proc.Catch(requests, control.RepairSignal)
	go func() {
		for range requests {
			g.queue.post(g.repairState)
		}
	}()
}

// repairState makes the control socket and the lock again if they have been deleted. It looks off the event loop.
func (g *guardian) repairState() {
	server, folder, lock := g.records.server, g.records.log.Folder, g.session.lock
	if server == nil || g.records.repairing || g.session.claiming() || g.child.Stopping() {
		return
	}
	g.records.repairing = true
	go func() {
		socketLost := !server.Reachable()
		if socketLost {
			// Whoever has deleted the whole config folder is cleaning up.
			_, err := os.Stat(string(g.config))
			socketLost = err == nil && folder.Create() == nil
		}
		renewed, taken := lock.Renew()
		g.queue.post(func() {
			if g.records.repairing = false; socketLost {
				g.records.repair()
			}
			g.lockRenewed(lock, renewed, taken)
		})
	}()
}

func (g *guardian) lockRenewed(old, renewed *sessionlock.Lock, taken bool) {
	current := old == g.session.lock && !g.session.claiming()
	switch {
	case renewed != old && current:
		g.session.hold(renewed)
	case renewed != old:
		renewed.Release()
	case taken && current && g.machine.Phase() == lifecycle.Parked:
		// A newcomer finds an awake run in claude's registry. This one it could not find, and would have replaced.
		g.queue.push(lifecycle.Evicted{Reason: lifecycle.Replaced})
	}
}

// garbageLimit is how much may be allocated before an idle guardian hands memory back.
const garbageLimit = 192 << 10

// housekeep does, in a quiet moment, what must not slow a start or a turn.
func (g *guardian) housekeep() {
	if g.host.news.Wire.Work != 0 {
		return
	}
	if folder := g.records.log.Folder; !g.tidied && folder != "" && time.Since(g.began) > time.Minute {
		g.tidied = true
		go sessionlock.Tidy(folder)
	}
	if g.host.stream != nil {
		g.host.stream.ReleaseBuffers()
	}
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	if metrics.Read(sample); sample[0].Value.Uint64() > g.allocated+garbageLimit {
		g.allocated = sample[0].Value.Uint64()
		go debug.FreeOSMemory()
	}
}
