package ownership

import (
	"testing"
	"time"
)

const megabyte = 1 << 20

// holding is a process of the command that began with that pid.
func holding(megabytes uint64, pid, command, born int) Usage {
	d := leader(pid, guardianPID, born)
	d.Command = ProcessID{PID: command}
	return Usage{&d, megabytes * megabyte}
}

func TestOnlyOneCommandAboveTheLimitIsARunaway(t *testing.T) {
	call := func(from, to int) Call { return Call{Span: Span{at(from), at(to)}, OneCommand: true} }
	for name, c := range map[string]struct {
		usage []Usage
		// own is what each process holds once shared pages are divided.
		own   uint64
		calls []Call
		ended int
	}{
		"two commands, each below it":        {[]Usage{holding(200, 1, 1, 0), holding(200, 2, 2, 50)}, 200, nil, 0},
		"two workers of one command":         {[]Usage{holding(200, 1, 1, 0), holding(200, 2, 1, 0), holding(200, 3, 3, 50)}, 200, nil, 2},
		"two workers that share their pages": {[]Usage{holding(200, 1, 1, 0), holding(200, 2, 1, 0)}, 100, nil, 0},
		"two daemons of one call":            {[]Usage{holding(200, 1, 1, 10), holding(200, 2, 2, 11)}, 200, []Call{call(9, 12)}, 2},
		"two daemons of two calls":           {[]Usage{holding(200, 1, 1, 10), holding(200, 2, 2, 21)}, 200, []Call{call(9, 12), call(20, 22)}, 0},
		"two daemons of calls that overlap":  {[]Usage{holding(200, 1, 1, 10), holding(200, 2, 2, 11)}, 200, []Call{call(9, 12), call(9, 13)}, 0},
	} {
		guard := MemoryGuard{Limit: 300 * megabyte, History: historyOf(c.calls...), Proportional: func(ProcessID) uint64 { return c.own * megabyte }}
		if runaway, _ := guard.Check(epoch, c.usage); len(runaway) != c.ended {
			t.Errorf("%s: %d processes are ended, want %d", name, len(runaway), c.ended)
		}
	}
}

func TestTheGuardSleepsNoLongerThanTheMemoryLasts(t *testing.T) {
	const perSecond = 200
	for _, cost := range []time.Duration{100 * time.Microsecond, time.Millisecond, 3 * time.Millisecond} {
		var held uint64
		guard := MemoryGuard{Limit: 300 * megabyte, History: historyOf(), Proportional: func(ProcessID) uint64 { return held * megabyte }}
		for elapsed := time.Duration(0); ; elapsed += guard.Pause(cost) {
			held = uint64(perSecond * elapsed.Seconds())
			if runaway, _ := guard.Check(epoch.Add(elapsed), []Usage{holding(held, 1, 1, 0)}); runaway != nil {
				break
			}
		}
		if held > 320 {
			t.Errorf("with checks of %v, the command reached %d MB", cost, held)
		}
	}
}
