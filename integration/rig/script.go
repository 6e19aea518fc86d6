package rig

import (
	"fmt"
	"os"
	"runtime"
	"slices"
	"sync"
	"sync/atomic"
)

// Script lets a program use the rig. It runs body as a test would be run, with
// messages on stderr, cleans up after it, and reports whether it passed.
func Script(body func(T)) (passed bool) {
	keepIgnoredSignalsFromChildren()
	var s script
	s.call(func() { body(&s) })
	for _, cleanup := range slices.Backward(s.cleanups) {
		s.call(cleanup)
	}
	return !s.Failed()
}

type script struct {
	failed   atomic.Bool
	mu       sync.Mutex
	cleanups []func()
}

// call gives step a goroutine of its own, for Fatalf to end.
func (s *script) call(step func()) {
	var running sync.WaitGroup
	running.Go(step)
	running.Wait()
}

func (s *script) Helper()                         {}
func (s *script) Failed() bool                    { return s.failed.Load() }
func (s *script) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *script) Cleanup(cleanup func()) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.cleanups = append(s.cleanups, cleanup)
}

func (s *script) Errorf(format string, args ...any) {
	s.failed.Store(true)
	s.Logf(format, args...)
}

func (s *script) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	runtime.Goexit()
}
