// Package process reads the process table for the tests. It shares no code with
// the leash, so that one mistake cannot hide on both sides of a test.
package process

import (
	"fmt"
	"strings"
	"syscall"
)

// A Process is a pid and a start time, which together survive the reuse of pids.
type Process struct {
	PID   int
	Start uint64 // in the system's own unit; later is larger
}

// Info is what the table says about a live process.
type Info struct {
	Process
	Parent  int
	Group   int
	Stopped bool
}

// Inspect returns the process's present state, or false if it is dead. A zombie is dead.
func (p Process) Inspect() (Info, bool) {
	info, ok := Find(p.PID)
	return info, ok && info.Start == p.Start
}

// Alive reports whether the process still runs or is stopped.
func (p Process) Alive() bool {
	_, ok := p.Inspect()
	return ok
}

// Stopped reports whether the process is alive and stopped by a signal.
func (p Process) Stopped() bool {
	info, ok := p.Inspect()
	return ok && info.Stopped
}

// Signal signals the process, and does nothing if it is dead.
func (p Process) Signal(sig syscall.Signal) {
	if p.PID > 1 && p.Alive() {
		_ = syscall.Kill(p.PID, sig) // it may die in between
	}
}

// String gives the pid and the start of the command line.
func (p Process) String() string {
	if !p.Alive() {
		return fmt.Sprintf("%d (dead)", p.PID)
	}
	return fmt.Sprintf("%d (%.140s)", p.PID, strings.Join(p.Args(), " "))
}

func splitAtNUL(data []byte) []string {
	if len(data) == 0 {
		return nil
	}
	return strings.Split(strings.TrimSuffix(string(data), "\x00"), "\x00")
}
