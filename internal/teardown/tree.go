// Package teardown ends a claude and what it started. What to spare is lifecycle's decision.
package teardown

import (
	"errors"
	"maps"
	"slices"
	"strconv"
	"sync"

	"claude-leash/internal/claude"
	"claude-leash/internal/contain"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

// Tree is the processes of one session.
type Tree struct {
	Container contain.Container
	Policy    lifecycle.Policy
	Config    claude.ConfigFolder
	// Inherited is the environment that claude was started with.
	Inherited proc.Env

	mu sync.Mutex
	// spared outlast the ancestry that earned them.
	spared map[proc.ID]lifecycle.SpareReason
}

// Member is a process of the tree, classified.
type Member struct {
	proc.Info
	Origin      lifecycle.Origin
	SpareReason lifecycle.SpareReason
	// Memory is filled in only by a teardown.
	Memory uint64

	attached bool
	// unreadable is true in the middle of an exec, when there is nothing to classify by.
	unreadable bool
}

// Unleashed returns the tree of a claude that runs without a leash. Its orphans are known by their environment.
func Unleashed(founder proc.Info, policy lifecycle.Policy, config claude.ConfigFolder) *Tree {
	inherited, _ := proc.Environ(founder.PID)
	entry, _ := config.EntryOf(founder.ID)
	// An MCP server tells only its session, which proves nothing while another claude shares that.
	shared := entry.Session == "" || slices.ContainsFunc(config.EntriesFor(entry.Session), func(other claude.Entry) bool {
		_, alive := other.Process()
		return alive && other.PID != founder.PID
	})
	started := func(p proc.Info, env proc.Env) bool {
		starter, byClaude := claude.StarterOf(env)
		ours := starter.PID == strconv.Itoa(founder.PID) || starter.PID == "" && !shared && starter.Session.Is(entry.Session)
		return byClaude && ours && claude.ConfigFolderOf(env) == config && proc.Mine(p.PID)
	}
	return &Tree{Container: contain.Track(founder, started), Policy: policy, Config: config, Inherited: inherited}
}

// scanOptions is one teardown's, or one look's, view of the tree.
type scanOptions struct {
	claudes       []proc.ID
	keepLeftovers bool
	// attached remembers hooks and tasks whose parent the teardown has ended since.
	attached map[proc.ID]lifecycle.Origin
}

// scanAttempts is how often a tree is read before its changing counts as work.
const scanAttempts = 3

// Scan lists the tree as it is now, with the work that it shows. claudes are never spared.
// A process that forks or execs during the reading may be the one at work.
func (t *Tree) Scan(claudes []proc.ID) (members []Member, work lifecycle.Work) {
	for range scanAttempts {
		var settled bool
		members, settled, _ = t.classify(scanOptions{claudes, t.Policy.Leftovers == lifecycle.LeftoversKeep, map[proc.ID]lifecycle.Origin{}})
		if work = workOf(members); work != 0 || settled && !slices.ContainsFunc(members, func(member Member) bool { return member.unreadable }) {
			return members, work
		}
	}
	return members, lifecycle.WorkUnseen
}

func (t *Tree) classify(j scanOptions) (members []Member, settled bool, err error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	snapshot, err := t.Container.Members()
	if err != nil {
		return nil, false, err
	}
	if t.spared == nil {
		t.spared = map[proc.ID]lifecycle.SpareReason{}
	}
	byPID := map[int]Member{}
	for _, info := range snapshot.Members {
		member := Member{Info: info, SpareReason: t.spared[info.ID]}
		if member.SpareReason == lifecycle.NotSpared && !slices.Contains(j.claudes, info.ID) {
			if member, err = t.examine(info, byPID[info.Parent], j); errors.Is(err, proc.ErrGone) {
				snapshot.Settled = false
				continue
			} else if err != nil {
				return nil, false, err
			}
		}
		if member.SpareReason != lifecycle.NotSpared {
			t.spared[info.ID] = member.SpareReason
		}
		if member.attached {
			j.attached[info.ID] = member.Origin
		}
		members, byPID[info.PID] = append(members, member), member
	}
	maps.DeleteFunc(t.spared, func(id proc.ID, _ lifecycle.SpareReason) bool { return byPID[id.PID].ID != id && !id.Alive() })
	return members, snapshot.Settled, nil
}

func (t *Tree) examine(info proc.Info, parent Member, j scanOptions) (Member, error) {
	args, env, steady, err := proc.Image(info.PID)
	if err != nil {
		return Member{}, err
	}
	process := claude.Describe(args, env, t.Inherited)
	if proc.HidesEnvironments && len(env) == 0 && steady {
		process.Origin = guessOrigin(info, parent, j.claudes)
	}
	process.Parent = parent.SpareReason
	_, process.Attached = j.attached[info.ID]
	process.Attached = process.Attached || parent.attached && parent.Session == info.Session || leadsHookOrTask(info, process, parent, j.claudes)
	process.Background = process.Background || process.Origin == lifecycle.OriginBash && t.Config.MovedToBackground(info, env)
	return Member{
		Info: info, Origin: process.Origin, SpareReason: t.Policy.SpareReason(process, j.keepLeftovers),
		attached: process.Attached, unreadable: !steady,
	}, nil
}

// guessOrigin is for a process whose environment the system withholds. In doubt it is the Bash tool's,
// which makes it work while claude lives, and a leftover afterwards.
func guessOrigin(info proc.Info, parent Member, claudes []proc.ID) lifecycle.Origin {
	switch {
	case parent.PID != 0 && !slices.Contains(claudes, parent.ID):
		return parent.Origin
	case slices.ContainsFunc(claudes, func(id proc.ID) bool { return id.PID == info.Group }):
		return lifecycle.OriginOther
	}
	return lifecycle.OriginBash
}

// leadsHookOrTask recognises what claude itself started. Once claude is dead, that has to go by its looks.
func leadsHookOrTask(info proc.Info, process lifecycle.Process, parent Member, claudes []proc.ID) bool {
	childOfClaude := slices.Contains(claudes, parent.ID)
	couldBeOrphan := parent.PID == 0 && !slices.ContainsFunc(claudes, proc.ID.Alive)
	switch {
	case info.Session != info.PID || !childOfClaude && !couldBeOrphan:
		return false
	case process.Origin == lifecycle.OriginBash:
		return childOfClaude || claude.IsTaskShell(process.Args)
	}
	return process.Origin == lifecycle.OriginHook && proc.Piped(info.PID, 0) && proc.Piped(info.PID, 1)
}

func workOf(members []Member) lifecycle.Work {
	return lifecycle.WorkProcess.When(slices.ContainsFunc(members, func(member Member) bool {
		return member.Origin == lifecycle.OriginBash && member.SpareReason == lifecycle.NotSpared
	}))
}
