package guardian

import (
	"runtime/debug"
	"runtime/metrics"
	"time"

	"claude-leash/sessionlock"
)

// garbageLimit is how much may be allocated before an idle guardian hands memory back.
const garbageLimit = 192 << 10

// housekeeper does, in a quiet moment, what must not slow a start or a turn.
type housekeeper struct {
	tidied    bool
	allocated uint64
}

func (h *housekeeper) run(g *guardian) {
	g.repairState()
	if g.host.news.Wire.Work != 0 {
		return
	}
	if folder := g.records.log.Folder; !h.tidied && folder != "" && time.Since(g.began) > time.Minute {
		h.tidied = true
		go sessionlock.Tidy(folder)
	}
	if g.host.stream != nil {
		g.host.stream.Trim()
	}
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	if metrics.Read(sample); sample[0].Value.Uint64() > h.allocated+garbageLimit {
		h.allocated = sample[0].Value.Uint64()
		go debug.FreeOSMemory()
	}
}
