package proctree

import "time"

const (
	shortestPause = 200 * time.Microsecond
	longestPause  = 10 * time.Millisecond
)

type progress int

const (
	waiting progress = iota
	// unstable is for a tree that changed during the scan. It is scanned again at once, so that it cannot keep forking.
	unstable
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
