// Package inventory finds the claudes of one config folder, and what dead ones have left, from outside.
package inventory

import (
	"slices"
	"strconv"
	"strings"

	"claude-leash/internal/control"
	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

// Session is one claude, or one parked run.
type Session struct {
	control.Status
	// Process is the front of a leashed run, and else claude itself.
	Process proc.Info
	Host    proc.Info
	Leashed bool
	// Silent is true of a leash that does not answer.
	Silent bool
	// OtherUser is true of a session that no verb ends, although root could.
	OtherUser bool
	// Memory is that of each process in Members, which begins with Process.
	Memory map[int]uint64
}

// Cost counts the processes and the memory that ending the session would free.
func (s Session) Cost() (processes int, memory uint64) {
	for _, member := range s.Members {
		if member.Spared == lifecycle.NotSpared {
			processes, memory = processes+1, memory+s.Memory[member.PID]
		}
	}
	return processes, memory
}

// HasPID reports whether pid is the session's claude or one of its leash's two processes.
func (s Session) HasPID(pid int) bool {
	return pid > 0 && slices.Contains([]int{s.Process.PID, s.Guardian.PID, s.Claude.PID}, pid)
}

// Matches reports whether id is one of the session's pids, or the start of its session ID.
func (s Session) Matches(id string) bool {
	pid, err := strconv.Atoi(id)
	return err == nil && s.HasPID(pid) || id != "" && strings.HasPrefix(strings.ToLower(string(s.Session)), strings.ToLower(id))
}

func (s Session) measured() Session {
	s.Host, _ = proc.Stat(s.Process.Parent)
	if s.OtherUser = proc.OfAnotherUser(s.Process.PID); s.OtherUser {
		s.Why = "another user's"
	}
	s.Memory = map[int]uint64{}
	for _, member := range s.Members {
		s.Memory[member.PID] = proc.Memory(member.PID)
	}
	return s
}
