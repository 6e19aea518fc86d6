package rig

import (
	"slices"
	"strings"
	"sync"

	"claude-leash/integration/process"
	"claude-leash/integration/standin/spec"
)

// Alive lists the sandbox's live processes: those that carry its marker, those
// that it was told to track, and their descendants.
func (s *Sandbox) Alive() []Process {
	all, err := process.All()
	if err != nil {
		s.t.Errorf("reading the process table: %v", err)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	var alive []Process
	children := map[int][]Process{}
	for _, info := range all {
		switch {
		case info.Start < s.since:
		case s.members[info.Process] || sandboxOf(info.Process) == s.Root:
			alive = append(alive, info.Process)
		default:
			children[info.Parent] = append(children[info.Parent], info.Process)
		}
	}
	for i := 0; i < len(alive); i++ {
		s.members[alive[i]] = true
		alive = append(alive, children[alive[i].PID]...)
	}
	return alive
}

// marked remembers each process's sandbox, because every sandbox reads the whole process table, and often.
var marked sync.Map

// sandboxOf returns the root that a process's marker names, or "".
func sandboxOf(p Process) string {
	if root, known := marked.Load(p); known {
		return root.(string)
	}
	for _, read := range []func() []string{p.Environ, p.Args} {
		for _, word := range read() {
			if root, isMarker := strings.CutPrefix(word, spec.SandboxVar+"="); isMarker {
				marked.Store(p, root)
				return root
			}
		}
	}
	return ""
}

// Track makes a process that the test started a member, and returns it. Only one
// that hides its environment, such as ssh-agent, needs this to be cleaned up.
// If the pid is dead, so is the result.
func (s *Sandbox) Track(pid int) Process {
	info, ok := process.Find(pid)
	if !ok || info.Start < s.since {
		return Process{PID: pid}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.members[info.Process] = true
	return info.Process
}

// AwaitOnly waits until nothing in the sandbox is alive but the survivors, which must all be.
func (s *Sandbox) AwaitOnly(survivors ...Process) {
	s.t.Helper()
	// Twice, because one pass over the table can miss a process that forks and exits.
	if !poll(func() bool { return len(s.others(survivors))+len(s.others(survivors)) == 0 }) {
		s.t.Fatalf("left behind:%s", list(s.others(survivors)))
	}
	s.WantAlive(survivors...)
}

// WantOnly is AwaitOnly for a moment at which the teardown must already be over.
func (s *Sandbox) WantOnly(survivors ...Process) {
	s.t.Helper()
	if others := s.others(survivors); len(others) > 0 {
		s.t.Fatalf("left behind:%s", list(others))
	}
	s.WantAlive(survivors...)
}

// WantAlive fails the test unless all of the processes are alive.
func (s *Sandbox) WantAlive(processes ...Process) {
	s.t.Helper()
	for i, p := range processes {
		if !p.Alive() {
			s.t.Fatalf("process %d, number %d of %d that must survive, is dead", p.PID, i+1, len(processes))
		}
	}
}

// AwaitDead waits until all of the processes are dead.
func (s *Sandbox) AwaitDead(processes ...Process) {
	s.t.Helper()
	for _, p := range processes {
		Eventually(s.t, "the death of "+p.String(), func() bool { return !p.Alive() })
	}
}

func (s *Sandbox) others(known []Process) []Process {
	return slices.DeleteFunc(s.Alive(), func(p Process) bool { return slices.Contains(known, p) })
}

func list(processes []Process) string {
	var text strings.Builder
	for _, p := range processes {
		text.WriteString("\n  " + p.String())
	}
	return text.String()
}
