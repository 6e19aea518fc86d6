package teardown

import (
	"errors"
	"maps"
	"slices"
	"syscall"
	"time"

	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

const (
	shortestPause = 200 * time.Microsecond
	longestPause  = 10 * time.Millisecond
	// execTimeout is how long a process may show no command line before it is classified without one.
	execTimeout = 250 * time.Millisecond
	// chaseLimit ends the chase of a tree that forks faster than it can be killed.
	chaseLimit = 10 * time.Second
)

// Result is what a teardown did.
type Result struct {
	// Killed are the processes that were signalled; others went when claude did.
	Killed     []Member
	Spared     []Member
	Unkillable []Member
	// Processes and Memory count all that is gone.
	Processes int
	Memory    uint64
	// Incomplete is true if the tree could not be read to the end.
	Incomplete bool
}

// target is a process that has to go.
type target struct {
	Member
	seenAt, killedAt time.Time
	signal           syscall.Signal
	unkillable       bool
}

type teardown struct {
	tree *Tree
	scanOptions
	targets map[proc.ID]*target
	spared  []Member
}

// End ends claudes gently and then all that is not spared. No step waits when nothing is left.
func (t *Tree) End(claudes []proc.Info, plan lifecycle.TearDown) Result {
	d := teardown{tree: t, targets: map[proc.ID]*target{}}
	d.scanOptions = scanOptions{keepLeftovers: plan.KeepLeftovers, attached: map[proc.ID]lifecycle.Origin{}}
	for _, info := range claudes {
		d.claudes = append(d.claudes, info.ID)
	}

	if living := slices.DeleteFunc(slices.Clone(claudes), func(info proc.Info) bool { return !info.Alive() }); len(living) > 0 {
		d.askToLeave(living, plan.First)
		repeat(t.Policy.Grace, func() progress { return doneIf(!slices.ContainsFunc(d.claudes, proc.ID.Alive)) })
		// A hook that has finished meanwhile has detached what it left.
		maps.DeleteFunc(d.attached, func(_ proc.ID, origin lifecycle.Origin) bool { return origin == lifecycle.OriginHook })
	}
	complete := repeat(lifecycle.DescendantGrace, func() progress { return d.signalAll(syscall.SIGTERM) }) ||
		repeat(chaseLimit, func() progress { return d.signalAll(syscall.SIGKILL) })

	for _, id := range slices.Concat(d.claudes, slices.Collect(maps.Keys(d.targets))) {
		t.Config.Unregister(id)
	}
	return d.result(complete)
}

func (d *teardown) askToLeave(claudes []proc.Info, first syscall.Signal) {
	// This reading sees the ancestry and the memory that claude's exit takes away.
	targets, _ := d.read()
	for _, info := range claudes {
		d.send(d.target(Member{Info: info}), first)
		for _, other := range targets {
			if other.Group == info.Group && other.ID != info.ID {
				_ = other.Signal(syscall.SIGCONT)
			}
		}
	}
}

func (d *teardown) target(member Member) *target {
	known := d.targets[member.ID]
	if known == nil {
		known = &target{seenAt: time.Now()}
		known.Memory = proc.Memory(member.PID)
		d.targets[member.ID] = known
	}
	member.Memory = known.Memory
	known.Member = member
	return known
}

func (d *teardown) read() (targets []*target, settled bool) {
	members, settled, err := d.tree.classify(d.scanOptions)
	if err != nil {
		return nil, false
	}
	d.spared = d.spared[:0]
	for _, member := range members {
		if member.SpareReason == lifecycle.NotSpared {
			targets = append(targets, d.target(member))
		} else {
			d.spared = append(d.spared, member)
			delete(d.targets, member.ID)
		}
	}
	return targets, settled
}

func (d *teardown) signalAll(sig syscall.Signal) progress {
	targets, settled := d.read()
	left := 0
	for _, one := range targets {
		// A claude that has had its signal gets no second one, which would cut its shutdown short.
		pending := one.signal == 0 || sig == syscall.SIGKILL
		if pending && !one.unkillable && (!one.unreadable || time.Since(one.seenAt) > execTimeout) {
			d.send(one, sig)
		}
		if !one.unkillable {
			left++
		}
	}
	if !settled && sig == syscall.SIGKILL {
		return chasing
	}
	return doneIf(settled && left == 0)
}

func (d *teardown) send(to *target, sig syscall.Signal) {
	err := to.Signal(sig)
	if err == nil {
		to.signal = sig
	}
	if sig != syscall.SIGKILL {
		_ = to.Signal(syscall.SIGCONT)
	} else if to.killedAt.IsZero() {
		to.killedAt = time.Now()
	}
	to.unkillable = errors.Is(err, syscall.EPERM) || sig == syscall.SIGKILL && time.Since(to.killedAt) > lifecycle.KillTimeout
}

func (d *teardown) result(complete bool) Result {
	result := Result{Spared: d.spared, Incomplete: !complete}
	for _, one := range slices.SortedFunc(maps.Values(d.targets), func(a, b *target) int { return a.seenAt.Compare(b.seenAt) }) {
		if (one.unkillable || !complete) && one.Alive() {
			result.Unkillable = append(result.Unkillable, one.Member)
			continue
		}
		if one.signal != 0 {
			result.Killed = append(result.Killed, one.Member)
		}
		result.Processes++
		result.Memory += one.Memory
	}
	return result
}

type progress int

const (
	waiting progress = iota
	// chasing is for a tree that changes under the reader: a pause would only let it run.
	chasing
	done
)

func doneIf(condition bool) progress {
	if condition {
		return done
	}
	return waiting
}

// repeat calls step, at first quickly, and reports whether it was done within the limit.
func repeat(limit time.Duration, step func() progress) bool {
	for start := time.Now(); ; {
		state, elapsed := step(), time.Since(start)
		switch {
		case state == done:
			return true
		case elapsed >= limit:
			return false
		case state == waiting:
			time.Sleep(min(max(elapsed/16, shortestPause), longestPause))
		}
	}
}
