package ownership

import "claude-leash/lifecycle"

// Evidence is the proof that a process is abandoned. Age, a name or a parent of PID 1 proves nothing.
type Evidence string

const (
	NoEvidence           Evidence = ""
	EvidenceNoReader     Evidence = "nobody can read its output"
	EvidenceTerminalGone Evidence = "its terminal is gone"
	EvidenceFolderGone   Evidence = "its folder is deleted, and it is not at work"
	EvidenceStarterDead  Evidence = "the claude that started it is dead"
)

// Suspect is what is known about a claude that no leash answers for.
type Suspect struct {
	Spared                 bool
	NoReader, TerminalGone bool
	FolderDeleted          bool
	Mode                   lifecycle.Mode
	Work                   lifecycle.Work
}

// Evidence classifies a claude. One on a live terminal has a user who sees for themselves that the folder is gone.
func (s Suspect) Evidence() Evidence {
	switch {
	case s.Spared:
	case s.NoReader:
		return EvidenceNoReader
	case s.TerminalGone:
		return EvidenceTerminalGone
	case s.FolderDeleted && s.Work == 0 && s.Mode != lifecycle.Terminal:
		return EvidenceFolderGone
	}
	return NoEvidence
}

// Candidate is a live claude that is older than an orphan, seen as its possible starter.
type Candidate struct {
	// Named is true if the orphan's environment has this claude's pid or present session.
	Named bool
	// Elsewhere is true if it works in another project than the one that the orphan was started for.
	Elsewhere bool
}

// Orphan is a process that some claude started, and that has no claude above it.
type Orphan struct {
	Candidates []Candidate
	// StarterKnownDead is true if its environment names a pid, or a session in the registry, whose claude is dead.
	StarterKnownDead bool
}

// Evidence classifies an orphan. A session ID alone does not rule a claude out, because /clear changes it.
func (o Orphan) Evidence() Evidence {
	for _, candidate := range o.Candidates {
		if candidate.Named || !o.StarterKnownDead && !candidate.Elsewhere {
			return NoEvidence
		}
	}
	return EvidenceStarterDead
}

// Sweeps reports whether sweep kills an abandoned orphan. What a hook or the Bash tool left may be there on purpose.
func Sweeps(p lifecycle.Policy, origin Origin) bool {
	if origin == OriginBash {
		return p.Leftovers == lifecycle.LeftoversKill
	}
	return origin != OriginHook
}
