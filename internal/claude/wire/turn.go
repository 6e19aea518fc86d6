package wire

import (
	"time"

	"claude-leash/lifecycle"
)

// mergeDoubt is how long to expect another turn when there were more prompts than results:
// claude may have answered several at once, and not every claude says so.
const mergeDoubt = time.Minute

// turn follows prompts to their results. The two do not pair up: claude merges queued prompts,
// drops cancelled ones, and starts turns of its own.
type turn struct {
	// open lasts from system/init to result; busy is what session_state_changed says, where it is sent.
	open, busy bool
	began      time.Time

	unanswered int
	// fresh is true while claude has given no sign of having read the last prompt.
	fresh      bool
	doubtUntil time.Time
}

func (t *turn) running() bool { return t.open || t.busy }

func (t *turn) work(now time.Time) lifecycle.Work {
	switch {
	case t.open, t.busy && t.unanswered > 0:
		return lifecycle.WorkTurn
	case t.busy:
		return lifecycle.WorkBusy
	}
	return lifecycle.WorkQueued.When(t.unanswered > 0 && (t.fresh || now.Before(t.doubtUntil)))
}

func (t *turn) prompted(now time.Time) {
	if t.work(now) == 0 {
		t.unanswered = 0
	}
	t.unanswered++
	t.fresh = true
}

func (t *turn) begin(now time.Time) { t.open, t.began = true, now }

func (t *turn) answered(now time.Time) {
	t.open, t.fresh = false, false
	t.unanswered, t.doubtUntil = max(t.unanswered-1, 0), now.Add(mergeDoubt)
}

func (t *turn) stateChanged(idle bool) {
	t.busy = !idle
	if !idle {
		t.fresh = t.fresh && t.open
		return
	}
	t.open = false
	if !t.fresh {
		t.unanswered = 0
	}
}
