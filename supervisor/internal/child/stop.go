package child

import (
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
)

// Stop cancels the watchers and begins the teardown. The caller goes on reaping until the result has come.
func (c *Child) Stop(plan lifecycle.TearDown) <-chan teardown.Result {
	c.cancelWatchers()
	c.frozen = false
	result := make(chan teardown.Result, 1)
	go func(of processes) {
		if of.running && of.registered.PID == 0 {
			of.registered, _ = findEntry(c.Tree, of, true)
		}
		result <- c.Tree.End(of.claudes(), plan)
	}(c.processes)
	return result
}

// Next gives up a stopped child, and returns the one that a wake can start.
func (c *Child) Next() *Child {
	c.running = false
	return New(c.Options, c.folder)
}
