// Package lifecycle decides. Every rule by which the leash ends or spares a process is here,
// as pure code: events and the time go in, actions come out.
package lifecycle

import "time"

// Phase is where a run stands.
//
//	Claiming → Running ⇄ Checkpointing → Parking → Parked → Reclaiming → Restoring → Running
//	any of these → Ending → Flushing → Done
type Phase string

const (
	Claiming      Phase = "claiming"
	Running       Phase = "running"
	Checkpointing Phase = "surveying"
	Parking       Phase = "parking"
	Parked        Phase = "parked"
	Reclaiming    Phase = "reclaiming"
	Restoring     Phase = "restoring"
	Ending        Phase = "ending"
	Flushing      Phase = "flushing"
	Done          Phase = "done"
)

// Machine is the state of one run.
type Machine struct {
	policy Policy
	mode   Mode

	now        Instant
	phase      Phase
	phaseSince Instant
	actions    []Action

	// started is false while the first claim is under way, when nothing reads what the host writes.
	started, contested, suspended bool
	// shown is the state that users see, and shownSince when it began.
	shown      State
	shownSince Instant

	activity
	watch
	parking
	early
	ending
}

// Phase is where the run stands.
func (m *Machine) Phase() Phase { return m.phase }

func (m *Machine) enter(phase Phase) {
	m.phase, m.phaseSince = phase, m.now
	m.request.notePhase(phase)
}

func (m *Machine) do(action Action) { m.actions = append(m.actions, action) }

// hasClaude is true while a claude serves the session, and no teardown has begun.
func (m *Machine) hasClaude() bool {
	return m.phase == Running || m.phase == Checkpointing || m.phase == Restoring
}

func (m *Machine) over() bool { return m.phase == Ending || m.phase == Flushing || m.phase == Done }

// Event is something that happened to a run.
type Event interface{ applyTo(*Machine) }

// activity is what is known of the session's work, and the clocks that run without it.
type activity struct {
	wire     Wire
	observed Observation
	// detached is true while a process lives that the Bash tool detached, and that the end of the run would kill.
	detached bool

	// quietSince is the last moment of work, and spokeAt that of the host's last prompt or answer.
	quietSince, spokeAt Instant
	// askedAt is when claude began to wait for an answer.
	askedAt Instant
	// expectedAt is the last moment at which the host still had input to give or an answer to get.
	expectedAt Instant
}

type watch struct {
	startedAt       Instant
	startupInterval time.Duration

	nextProbe Instant
	probing   bool
	// The last reading of the process tree began at treeReadAt and arrived at treeSeenAt. treeUnseen says that it may have changed since.
	treeReadAt, treeSeenAt Instant
	treeUnseen             bool
	// nextDetachedProbe is when to see again whether a detached process still lives.
	nextDetachedProbe Instant

	nextFolderCheck Instant
	checkingFolder  bool
	folderWasGone   bool
}

type parking struct {
	// held counts the host's messages that wait for a claude.
	held       int
	promptHeld bool
	checkpoint Checkpointed
	backoff    time.Duration
	// awakeUntil spaces the attempts to free a session that has to stay awake.
	awakeUntil Instant
}

// early is the state of parking before the timeout.
//
// Only a session that could park itself watches the memory, so a shortage that parking cannot cure
// makes nobody ask the others again and again. Awake sessions are counted only when the answer can
// have changed: when one starts or wakes, and when one becomes a candidate.
type early struct {
	request parkRequest
	// quietFor is zero until a quick wake has raised it above minQuiet.
	quietFor  time.Duration
	parkedFor ParkCause

	refusedAt, blockedAt Instant
	blockedBy            string

	nextMemoryCheck, relievedAt, retryReliefAt Instant
	relieving                                  bool
}

// parkRequest is an open ParkRequest. It takes the path of a timeout: a reading of the tree, a checkpoint, a teardown.
type parkRequest struct {
	ParkRequest
	at Instant
	// checkpointed and tornDown say how far it has come.
	checkpointed, tornDown bool
}

func (r parkRequest) open() bool { return r.Cause != "" }

func (r *parkRequest) notePhase(phase Phase) {
	r.checkpointed = r.checkpointed || phase == Checkpointing
	r.tornDown = r.tornDown || phase == Parking
}

type ending struct {
	reason Reason
	// status is claude's own, unless statusFixed says that the ending has set it.
	status      Status
	statusFixed bool

	turnCut, promptLost bool
	hurried             bool
	// afterPark is true if the run ended during a park's teardown.
	afterPark bool
	// cutOffAt is when a command that has lost its reader is ended, or zero.
	cutOffAt Instant
}
