package proc

import (
	"errors"
	"runtime"
	"slices"
	"sync"
	"syscall"
)

// IsShortage reports whether err is a lack of descriptors, processes or memory, which may pass.
func IsShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM}, errno)
}

// CloseOnExec keeps the descriptor that open returns from every child, on systems with no flag for that too.
func CloseOnExec(open func() (int, error)) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := open()
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	return fd, err
}

// RegainDescriptors lifts the limit on open files. Later children inherit that, so it is only for a teardown or a shortage.
func RegainDescriptors() {
	var limit syscall.Rlimit
	if syscall.Getrlimit(syscall.RLIMIT_NOFILE, &limit) == nil && limit.Cur < limit.Max {
		limit.Cur = limit.Max
		_ = syscall.Setrlimit(syscall.RLIMIT_NOFILE, &limit)
	}
}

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
