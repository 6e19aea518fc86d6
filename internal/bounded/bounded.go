// Package bounded puts a deadline on calls that can block for ever, such as a read on a dead mount.
// A call that misses its deadline is left running. It also limits how many calls run at once.
package bounded

import (
	"maps"
	"sync"
	"time"
)

// lateResultLifetime is how long a late result waits to be fetched. After that it is too old to trust.
const lateResultLifetime = time.Second

// Run calls f, and reports whether it returned within the timeout.
func Run(timeout time.Duration, f func()) bool {
	_, finished := Call(timeout, func() struct{} {
		f()
		return struct{}{}
	})
	return finished
}

// Call returns f's result, or false if that did not come within the timeout.
func Call[V any](timeout time.Duration, f func() V) (V, bool) { return start(f).wait(timeout) }

// Group is for calls that are made again and again. It runs one at a time for each key,
// so a call that is stuck costs one thread and one wait. The zero Group is ready for use.
type Group[K comparable, V any] struct {
	mu   sync.Mutex
	late map[K]*call[V]
}

// Call returns the result of f, or of the earlier call for this key that has finished late.
// If there is no result yet, overdue is how long the call has been running, and is above zero.
func (g *Group[K, V]) Call(key K, timeout time.Duration, f func() V) (result V, overdue time.Duration) {
	g.mu.Lock()
	maps.DeleteFunc(g.late, func(_ K, c *call[V]) bool { return c.finished() && time.Since(c.endedAt) > lateResultLifetime })
	c := g.late[key]
	g.mu.Unlock()
	if c == nil {
		c = start(f)
	} else {
		timeout = 0
	}
	result, finished := c.wait(timeout)

	g.mu.Lock()
	defer g.mu.Unlock()
	if finished {
		delete(g.late, key)
		return result, 0
	}
	if g.late == nil {
		g.late = map[K]*call[V]{}
	}
	g.late[key] = c
	return result, max(time.Since(c.startedAt), 1)
}

type call[V any] struct {
	result             V
	startedAt, endedAt time.Time
	done               chan struct{}
}

func start[V any](f func() V) *call[V] {
	c := &call[V]{startedAt: time.Now(), done: make(chan struct{})}
	go func() {
		defer close(c.done)
		c.result = f()
		c.endedAt = time.Now()
	}()
	return c
}

func (c *call[V]) wait(timeout time.Duration) (result V, finished bool) {
	select {
	case <-c.done:
	case <-time.After(timeout):
	}
	if c.finished() {
		return c.result, true
	}
	return result, false
}

func (c *call[V]) finished() bool {
	select {
	case <-c.done:
		return true
	default:
		return false
	}
}

// maxAtOnce keeps a long list from costing a descriptor for each item.
const maxAtOnce = 128

// Map calls f for many items at once, so that none waits for a slow one, and returns the results in order.
func Map[Item, Result any](items []Item, f func(Item) Result) []Result {
	results, slots := make([]Result, len(items)), make(chan struct{}, maxAtOnce)
	var calls sync.WaitGroup
	for i, item := range items {
		slots <- struct{}{}
		calls.Go(func() {
			results[i] = f(item)
			<-slots
		})
	}
	calls.Wait()
	return results
}
