package proc

import (
	"runtime"
	"sync"
)

// maxRunning is enough for a relay in each direction.
const maxRunning = 2

// ReserveThreads starts the threads that this process will ever need, given how many of its goroutines can be in system
// calls at once. The Go runtime crashes if it cannot start one, as at the user's process limit, but it never ends an idle one.
func ReserveThreads(inSystemCalls int) {
	if runtime.GOMAXPROCS(0) > maxRunning {
		runtime.GOMAXPROCS(maxRunning)
	}
	// One more waits for the timers and the poller.
	threads := inSystemCalls + maxRunning + 1
	var locked, unlocked sync.WaitGroup
	locked.Add(threads)
	for range threads {
		unlocked.Go(func() {
			runtime.LockOSThread()
			defer runtime.UnlockOSThread()
			locked.Done()
			locked.Wait()
		})
	}
	unlocked.Wait()
}
