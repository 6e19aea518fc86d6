package supervisor

import (
	"errors"
	"fmt"
	"io/fs"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"claude-leash/internal/control"
	"claude-leash/internal/state"
	"claude-leash/lifecycle"
	"claude-leash/sessionlock"
)

// garbageLimit is how much may be allocated before an idle guardian hands memory back.
const garbageLimit = 192 << 10

// records is the guardian's use of the state folder. It supervises without one, too.
type records struct {
	log    state.Log
	server *control.Server
	// name is the session's, as claude last gave it.
	name           string
	warned, tidied bool
	allocated      uint64
}

func (g *guardian) openRecords() {
	err := g.log.Folder.Create()
	if err != nil {
		g.log.Folder = ""
	} else {
		g.server, err = control.Listen(g.log.Folder, g.address, g.answer)
	}
	g.warnOfState(err)
}

// reopenRecords mends a state folder that was deleted under the run.
func (g *guardian) reopenRecords() {
	if g.server != nil && !g.server.Reachable() {
		go g.server.Close()
		g.server = nil
		g.openRecords()
	}
}

func (g *guardian) warnOfState(err error) {
	if err != nil && !g.warned {
		g.warned = true
		say(fmt.Sprintf("cannot use the state folder (%v); supervising without it", err))
	}
}

func (g *guardian) write(records ...state.Record) {
	g.log.Session = g.session
	// A folder that has been deleted since the start is somebody's clean-up, and no news to them.
	if err := g.log.Write(records...); !errors.Is(err, fs.ErrNotExist) {
		g.warnOfState(err)
	}
}

func (g *guardian) logState(why string) {
	g.write(state.Record{Event: state.EventState, State: g.machine.Phase(), Why: why})
}

// logPhase leaves out the phases that pass in an instant, or that the start and end records tell.
func (g *guardian) logPhase(before lifecycle.Phase) {
	phase := g.machine.Phase()
	if phase != before && (phase == lifecycle.Parked || phase == lifecycle.Restoring || before == lifecycle.Restoring && phase == lifecycle.Running) {
		g.logState("")
	}
}

// housekeeping does, in a quiet moment, what must not slow a start or a turn.
func (g *guardian) housekeeping() {
	if g.wire.Work != 0 {
		return
	}
	if !g.tidied && g.log.Folder != "" && time.Since(g.began) > time.Minute {
		g.tidied = true
		go sessionlock.Tidy(g.log.Folder)
	}
	if g.stream != nil {
		g.stream.Trim()
	}
	sample := []metrics.Sample{{Name: "/gc/heap/allocs:bytes"}}
	if metrics.Read(sample); sample[0].Value.Uint64() > g.allocated+garbageLimit {
		g.allocated = sample[0].Value.Uint64()
		go debug.FreeOSMemory()
	}
}
