package guardian

import "claude-leash/lifecycle"

// queue is the work of the event loop. Other goroutines may use only post and postEvent.
type queue struct {
	tasks  chan func()
	events []lifecycle.Event
	// settled runs once the machine has had all events.
	settled []func()
}

func newQueue() *queue { return &queue{tasks: make(chan func(), 16)} }

// push queues an event for the machine.
func (q *queue) push(event lifecycle.Event) { q.events = append(q.events, event) }

// whenSettled is for a task that must see the effect of the queued events.
func (q *queue) whenSettled(task func()) { q.settled = append(q.settled, task) }

// post has the event loop run task.
func (q *queue) post(task func()) { q.tasks <- task }

func (q *queue) postEvent(event lifecycle.Event) { q.post(func() { q.push(event) }) }
