package ownership

import (
	"cmp"
	"slices"
)

// Stay is why a trim leaves a server running. Without one, the server is ended.
type Stay string

const (
	// StayEnded is for a server that an earlier trim has ended.
	StayEnded Stay = "already trimmed"

	StayUntested   Stay = "this claude is too old to be trimmed"
	StayDistrusted Stay = "a trimmed server has failed to come back on this version of claude"
	StayUsed       Stay = "used"
	StayChannel    Stay = "named in --channels"
	StayRestarted  Stay = "started again after a trim"
	StayStarting   Stay = "still starting"
	StayBusy       Stay = "busy"
	StaySpared     Stay = "spared"
	StayOutside    Stay = "runs outside the session"
	StayFilesGone  Stay = "its files are gone"
	StayLookalike  Stay = "cannot be told from one that must stay"
	StayUnmatched  Stay = "no process matches it"
)

// clientPrograms only connect to a server in a container or on another machine, which may outlive them.
var clientPrograms = []string{
	"docker", "docker-compose", "podman", "nerdctl", "finch", "container", "kubectl", "ssh", "socat", "nc", "ncat", "flatpak-spawn", "systemd-run",
}

// TrimCandidate is a running server, with what a trim has read of it.
type TrimCandidate struct {
	RunningServer
	Env  []string
	Load Load
	// FilesGone is true if claude could not start it again.
	FilesGone bool
}

func (c TrimCandidate) stay() Stay {
	isClient := func(d *Descendant) bool {
		// Under WSL an .exe runs in Windows.
		return len(d.Args) > 0 && matchAny(append([]string{"*.exe"}, clientPrograms...), []string{programName(d.Args[0])})
	}
	switch {
	case slices.ContainsFunc(c.Processes, func(d *Descendant) bool { return d.Spared != NotSpared }):
		return StaySpared
	case slices.ContainsFunc(c.Processes, isClient):
		return StayOutside
	case c.FilesGone:
		return StayFilesGone
	case c.Load == Busy:
		return StayBusy
	case c.Load == Starting:
		return StayStarting
	}
	return ""
}

// Verdict is what a trim does with one server: it stays, or the candidate with this index is ended.
type Verdict struct {
	Stay      Stay
	Candidate int
}

// PlanTrim returns a verdict for each server. A process is ended only if every server that it may be can go.
func PlanTrim(servers []Server, candidates []TrimCandidate) []Verdict {
	launches := make([]Launch, len(candidates))
	for i, candidate := range candidates {
		launches[i] = Launch{candidate.Top().Args, candidate.Env}
	}
	matches := MatchServers(servers, launches)

	verdicts := make([]Verdict, len(servers))
	for s, server := range servers {
		verdicts[s].Stay = cmp.Or(server.Keep, StayUnmatched)
		if server.Trimmed {
			verdicts[s].Stay = StayEnded
		}
	}
	disguised := mayBeDisguised(servers, matches)
	for _, alike := range groupAlike(matches) {
		var stay Stay
		for _, c := range alike.candidates {
			stay = cmp.Or(stay, candidates[c].stay())
		}
		kept := slices.ContainsFunc(alike.servers, func(s int) bool { return servers[s].Keep != "" })
		// A process too many is some other server's, or no server at all.
		doubt := kept || disguised || len(alike.candidates) > len(alike.servers)
		if doubt && stay == "" || stay != "" && stay != StayStarting && len(alike.servers) > 1 {
			stay = StayLookalike
		}
		for i, s := range alike.servers {
			if stay != "" {
				verdicts[s].Stay = cmp.Or(servers[s].Keep, stay)
			} else if i < len(alike.candidates) {
				verdicts[s] = Verdict{Candidate: alike.candidates[i]}
			}
		}
	}
	return verdicts
}

// mayBeDisguised is true if a server that must stay has no process to be, other than one that looks like another server.
func mayBeDisguised(servers []Server, matches [][]int) bool {
	matched, missing := slices.Concat(matches...), 0
	anyKept := false
	for s, server := range servers {
		if !server.Trimmed && !slices.Contains(matched, s) {
			missing++
			anyKept = anyKept || server.Keep != ""
		}
	}
	for _, match := range matches {
		if len(match) == 0 {
			missing--
		}
	}
	return anyKept && missing > 0
}

// alike are servers and candidates that cannot be told apart, by their indexes.
type alike struct{ servers, candidates []int }

func groupAlike(matches [][]int) (groups []alike) {
	for c, match := range matches {
		if len(match) == 0 {
			continue
		}
		joined := alike{slices.Clone(match), []int{c}}
		groups = slices.DeleteFunc(groups, func(other alike) bool {
			overlaps := slices.ContainsFunc(other.servers, func(s int) bool { return slices.Contains(match, s) })
			if overlaps {
				joined = alike{slices.Concat(other.servers, joined.servers), slices.Concat(other.candidates, joined.candidates)}
			}
			return overlaps
		})
		slices.Sort(joined.servers)
		joined.servers = slices.Compact(joined.servers)
		groups = append(groups, joined)
	}
	return groups
}
