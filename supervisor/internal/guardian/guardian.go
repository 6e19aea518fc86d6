// Package guardian is the event loop of one run: it feeds events to lifecycle, and carries out its actions.
package guardian

import (
	"os"
	"syscall"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/claude"
	"claude-leash/internal/claude/cmdline"
	"claude-leash/internal/claude/registry"
	"claude-leash/internal/claude/resume"
	"claude-leash/internal/claude/transcript"
	"claude-leash/internal/config"
	"claude-leash/internal/control"
	"claude-leash/internal/control/shortage"
	"claude-leash/internal/proctree"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
	"claude-leash/supervisor/internal/ipc"
	"claude-leash/supervisor/internal/jobcontrol"
)

func (r run) resumable() resume.Run {
	return resume.Run{Invocation: r.invocation, Config: r.config, Env: os.Environ(), Folder: r.folder()}
}

// folder is where claude was started. In a terminal the guardian stays there, and so follows a rename.
func (r run) folder() string {
	if current, err := syscall.Getwd(); err == nil && r.mode == lifecycle.Terminal {
		return current
	}
	return r.launchFolder
}

// run is what never changes, so any goroutine may read it.
type run struct {
	settings     *config.Settings
	program      ipc.Program
	invocation   cmdline.Invocation
	mode         lifecycle.Mode
	config       claude.ConfigFolder
	launchFolder string
	self, front  proc.Info
	address      control.Address
	began        time.Time
}

// guardian belongs to the event loop. Other goroutines post to its queue.
type guardian struct {
	run
	machine *lifecycle.Machine
	queue   *queue
	conn    *ipc.Conn
	// fromFront is nil once the front has died.
	fromFront <-chan ipc.Message

	host     *host
	child    *child.Child
	job      *jobcontrol.Job
	terminal terminalProbes
	session  *sessionHold
	records  *records
	monitor  *proctree.Monitor

	parking parking
	early   early
	ending  ending

	// tidied is true once dead runs' files have been removed. allocated is the runtime's count when memory was last handed back.
	tidied    bool
	allocated uint64
}

// parking is what it takes to start claude again.
type parking struct {
	plan resume.Plan
	// transcript is that of the latest park.
	transcript *transcript.Keeper
	// argv and env are for the wake that is under way, unless that is unwakeable.
	argv       []string
	env        proc.Env
	unwakeable error
	// checkpoints counts the attempts, so that a late answer to an old one is dropped.
	checkpoints int
	// obstacle is the last reason not to park that was logged.
	obstacle string
	// forecasts keeps a dead mount from costing a thread for each ps.
	forecasts bounded.Group[struct{}, string]
}

// early is parking before the timeout.
type early struct {
	// requests wait their turn. The machine has the first.
	requests []parkRequest
	// parkedFor is the cause of the latest park.
	parkedFor lifecycle.Demand
	// coordinator belongs to the goroutine that carries out Relieve.
	coordinator shortage.Coordinator
}

type parkRequest struct {
	demand   lifecycle.Demand
	answered func(lifecycle.AnswerPark)
}

// terminalProbes is what the probes of a terminal run have found.
type terminalProbes struct {
	// entry is the last that had a status, and used is true once a claude has changed its status.
	entry       registry.Entry
	used, blank bool
}

// ending is what the guardian has to say when the run is over.
type ending struct {
	// failure is why claude could not be started or woken.
	failure error
	last    proctree.Result
	// released is true once the last teardown is over. waiters want to know when.
	released bool
	waiters  []func()
}

func (g *guardian) setChild(next *child.Child) {
	g.child = next
	g.job.Control(next)
}

func (g *guardian) logState(why string) {
	g.records.write(state.Record{Event: state.EventState, State: g.machine.Phase(), Why: why, WokenBy: g.machine.WokenBy()})
}
