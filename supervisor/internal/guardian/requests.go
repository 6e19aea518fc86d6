package guardian

import (
	"claude-leash/internal/control/shortage"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/sysmem"
	"claude-leash/lifecycle"
)

// waiters are callbacks that one answer serves together.
type waiters[Answer any] []func(Answer)

func (w *waiters[Answer]) add(waiter func(Answer)) { *w = append(*w, waiter) }

func (w *waiters[Answer]) answer(answer Answer) {
	all := *w
	*w = nil
	for _, waiter := range all {
		waiter(answer)
	}
}

// requests ties the machine's answers to those who wait for them.
type requests struct {
	queue *queue

	lastID      lifecycle.RequestID
	parks       map[lifecycle.RequestID]func(lifecycle.AnswerPark)
	wakes       waiters[lifecycle.AnswerWake]
	inspections waiters[lifecycle.AnswerInspect]
	// ends wait for the last teardown, until over says that it has been.
	ends waiters[struct{}]
	over bool

	// coordinator belongs to the goroutine that carries out Balance.
	coordinator shortage.Coordinator
}

func newRequests(queue *queue) *requests {
	return &requests{queue: queue, parks: map[lifecycle.RequestID]func(lifecycle.AnswerPark){}}
}

func (r *requests) park(request lifecycle.ParkRequest, answered func(lifecycle.AnswerPark)) {
	r.lastID++
	request.ID, r.parks[r.lastID] = r.lastID, answered
	r.queue.push(request)
}

func (r *requests) parked(answer lifecycle.AnswerPark) {
	answered := r.parks[answer.ID]
	delete(r.parks, answer.ID)
	answered(answer)
}

func (r *requests) whenEnded(then func()) {
	if r.over {
		then()
	} else {
		r.ends.add(func(struct{}) { then() })
	}
}

func (r *requests) ended() {
	r.over = true
	r.ends.answer(struct{}{})
}

// balance talks to the other leashes, and to this one, so it runs off the event loop. Without a folder this run is alone.
func (r *requests) balance(folder state.Folder, policy lifecycle.Policy) {
	if folder != "" {
		go func() { r.queue.postEvent(lifecycle.Balanced{Busy: r.coordinator.Run(folder, policy)}) }()
		return
	}
	if demand := policy.Demand(sysmem.Pools(), 1); demand.Cause != "" {
		r.park(lifecycle.ParkRequest{Demand: demand}, func(lifecycle.AnswerPark) {})
	}
	r.queue.push(lifecycle.Balanced{})
}
