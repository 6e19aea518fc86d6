package ownership

import (
	"slices"
	"time"
)

// RunawayGrace lies between the SIGTERM and the SIGKILL of a runaway command, which may go on growing meanwhile.
const RunawayGrace = 100 * time.Millisecond

// The guard sleeps for as long as the memory below the limit would last at the fastest fill.
const (
	fastestFill        = 800e6 // bytes a second
	shortestGuardPause = 50 * time.Millisecond
	longestGuardPause  = 2 * time.Second
	// guardDuty keeps the guard to a share of a core: it sleeps this many times as long as a check takes.
	// Only a command that is growing towards the limit is checked more often.
	guardDuty = 350
	// sharedRefresh is how long a measurement of the pages that a command's processes share is trusted.
	sharedRefresh = 5 * time.Second
)

// Usage is the memory that one process holds. Pages that it shares with others count in full.
type Usage struct {
	*Descendant
	Bytes uint64
}

// MemoryGuard finds the command of the Bash tool that holds more than Limit.
type MemoryGuard struct {
	Limit uint64
	// Proportional measures a process with shared pages divided among their users. It is slow, so it is called only above the limit.
	Proportional func(ProcessID) uint64
	History      History

	checkedAt time.Time
	// held is the figure of the last check that was nearest to the limit, and growth its rise in bytes a second.
	held   uint64
	growth float64
	shared map[ProcessID]sharedPages
	costs  []time.Duration
}

// sharedPages is how much of a command's memory was found to be counted more than once.
type sharedPages struct {
	bytes uint64
	at    time.Time
}

// Guarded reports whether a process counts towards a command's memory. The spared are neither counted nor ended.
func (d *Descendant) Guarded() bool { return d.Command != ProcessID{} && d.Spared == NotSpared }

// Check returns the processes of the largest command that is above the limit, if there is one, and what they hold.
func (g *MemoryGuard) Check(now time.Time, usage []Usage) (runaway []Usage, held uint64) {
	nearest := sumOf(usage)
	shared := map[ProcessID]sharedPages{}
	if nearest > g.Limit {
		nearest = 0
		for _, command := range commandsOf(usage, g.History) {
			id, gross := command[0].Command, sumOf(command)
			known := g.shared[id]
			if gross > g.Limit && (gross > g.Limit+known.bytes || now.Sub(known.at) > sharedRefresh) {
				// A parent that forks its workers shares its pages with each of them.
				var net uint64
				for _, process := range command {
					net += g.Proportional(process.ID)
				}
				known = sharedPages{gross - min(net, gross), now}
			}
			shared[id] = known
			net := gross - min(known.bytes, gross)
			if net > g.Limit && net > held {
				runaway, held = command, net
			}
			nearest = max(nearest, net)
		}
	}
	g.growth = 0
	if nearest > g.held && now.After(g.checkedAt) {
		g.growth = float64(nearest-g.held) / min(now.Sub(g.checkedAt), longestGuardPause).Seconds()
	}
	g.checkedAt, g.held, g.shared = now, nearest, shared
	return runaway, held
}

// Pause is how long to sleep after a check that took so long.
func (g *MemoryGuard) Pause(cost time.Duration) time.Duration {
	// A check that had to wait for a core says nothing about its cost.
	g.costs = append(g.costs[max(len(g.costs)-3, 0):], cost)
	lasts := func(rate float64) time.Duration {
		return time.Duration(min(float64(g.Limit-min(g.held, g.Limit))/rate, time.Hour.Seconds()) * float64(time.Second))
	}
	pause := max(min(lasts(fastestFill), longestGuardPause), min(slices.Min(g.costs)*guardDuty, sharedRefresh))
	if g.growth > 0 {
		// Assume twice the measured rate, because the growth may have begun just before the check.
		pause = min(pause, lasts(2*g.growth))
	}
	if g.held > g.Limit {
		pause = 0
	}
	return max(pause, shortestGuardPause)
}

func sumOf(usage []Usage) (bytes uint64) {
	for _, process := range usage {
		bytes += process.Bytes
	}
	return bytes
}

// commandsOf groups processes by command. Daemons that were never seen below their shell
// join each other, and that shell, if one and the same call was running when they were born.
func commandsOf(usage []Usage, history History) [][]Usage {
	var groups [][]Usage
	index := map[ProcessID]int{}
	for _, process := range usage {
		at, found := index[process.Command]
		if !found {
			at, groups = len(groups), append(groups, nil)
			index[process.Command] = at
		}
		groups[at] = append(groups[at], process)
	}
	if len(groups) < 2 || !slices.ContainsFunc(groups, func(group []Usage) bool { return !hasShell(group) }) {
		return groups
	}
	calls, _ := history()
	var commands [][]Usage
	byCall := map[int]int{}
	for _, group := range groups {
		first := slices.MinFunc(group, func(a, b Usage) int { return a.Born.From.Compare(b.Born.From) })
		call, certain := onlyCallAt(calls, first.Born)
		if at, found := byCall[call]; certain && found && !(hasShell(commands[at]) && hasShell(group)) {
			commands[at] = append(commands[at], group...)
			continue
		} else if certain && !found {
			byCall[call] = len(commands)
		}
		commands = append(commands, group)
	}
	return commands
}

func hasShell(group []Usage) bool {
	return slices.ContainsFunc(group, func(process Usage) bool { return process.Attached })
}

// onlyCallAt finds the one command that can have started a process born in this span.
func onlyCallAt(calls []Call, born Span) (index int, certain bool) {
	for _, spanOf := range [...]func(Call) Span{func(call Call) Span { return call.Span }, Call.withForkDelay} {
		matches := 0
		for i, call := range calls {
			if spanOf(call).overlaps(born) {
				index, matches = i, matches+1
			}
		}
		if matches > 0 {
			return index, matches == 1 && calls[index].OneCommand
		}
	}
	return 0, false
}
