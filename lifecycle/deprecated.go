package lifecycle

// These names are released, and stay for the programs that use them.

// Deprecated: use the type on the right.
type (
	Pardon   = SpareReason
	Look     = Probe
	Sight    = Observation
	Survey   = Checkpoint
	Surveyed = Checkpointed
)

// Deprecated: use the constant on the right.
const (
	NoPardon         = NotSpared
	PardonKeep       = SpareKeep
	PardonPattern    = SparePattern
	PardonBackground = SpareBackground
	PardonDaemon     = SpareDaemon
	PardonDesktop    = SpareDesktop
	PardonHook       = SpareHook
	PardonLeftover   = SpareLeftover
	Surveying        = Checkpointing
	ConflictPatience = ConflictTimeout
	HandOverPatience = HandOverTimeout
	KillPatience     = KillTimeout
)

// Deprecated: use [ResolveConflict].
func Judge(holder Holder, newcomer Newcomer) Verdict { return ResolveConflict(holder, newcomer) }

// Deprecated: use [Policy.SpareReason].
func (p Policy) Pardon(process Process, keepLeftovers bool) SpareReason {
	return p.SpareReason(process, keepLeftovers)
}
