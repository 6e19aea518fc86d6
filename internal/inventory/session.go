// Package inventory finds the claudes of one config folder, and what dead ones have left, from outside.
package inventory

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/proc"
	"claude-leash/internal/state"
	"claude-leash/lifecycle"
)

// Reasons why a session can be neither asked nor ended in the usual way.
const (
	otherUser = "it belongs to another user; run this as that user"
	silent    = "its leash does not answer"
)

// Scope is the config folder that a verb acts on, with the settings that it acts by.
type Scope struct {
	Config claude.ConfigFolder
	Policy lifecycle.Policy
}

func (s Scope) folder() state.Folder { return state.In(s.Config) }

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

// registration is a registry entry, with the config folder that it lies in.
type registration struct {
	claude.Entry
	config claude.ConfigFolder
}

// registrations includes the claudes to which an SDK gave a temporary config folder in place of this one.
func (s Scope) registrations() (all []registration) {
	for _, config := range slices.Concat([]claude.ConfigFolder{s.Config}, claude.TemporaryConfigFolders(os.TempDir())) {
		for _, entry := range config.Entries() {
			if config != s.Config {
				if env, _ := proc.Environ(entry.PID); claude.ConfigFolderOf(env) != config || claude.UserConfigFolderOf(env) != s.Config {
					continue
				}
			}
			all = append(all, registration{entry, config})
		}
	}
	return all
}

// Sessions lists every claude of the config folder that runs on this machine and in this PID namespace, oldest first.
func (s Scope) Sessions() []Session {
	addresses := control.ListLocal(s.folder())
	sessions := make([]Session, len(addresses))
	control.AskStatuses(s.folder(), addresses, false, func(i int, status control.Status) { sessions[i] = s.leashed(addresses[i], status) })
	sessions = slices.DeleteFunc(sessions, func(session Session) bool { return session.Process.PID == 0 })

	leashed := map[int]int{}
	for i, session := range sessions {
		leashed[session.Claude.PID] = i
	}
	for _, entry := range s.registrations() {
		info, alive := entry.Process()
		if !alive {
			continue
		}
		i, found := leashed[info.PID]
		if !found {
			i, found = leashed[info.Group]
		}
		if !found {
			sessions = append(sessions, Scope{entry.config, s.Policy}.bare(entry.Entry, info))
		} else if sessions[i].Silent {
			sessions[i].Session, sessions[i].Name, sessions[i].Folder = entry.Session, entry.Name, entry.Folder
		}
	}
	slices.SortFunc(sessions, func(a, b Session) int {
		return cmp.Or(cmp.Compare(a.Process.Start, b.Process.Start), cmp.Compare(a.Process.PID, b.Process.PID))
	})
	return sessions
}

func (s Scope) leashed(address control.Address, status control.Status) Session {
	front, frontErr := address.Front.Stat()
	if frontErr != nil || front.Zombie {
		// A guardian that has lost its front is gone in a moment, and its claude shows by the registry.
		return Session{}
	}
	session := Session{Status: status, Process: front, Leashed: true, Silent: status.State == ""}
	if session.Silent {
		session.Status = s.silentStatus(address, front)
	} else {
		guardian := control.Member{PID: session.Guardian.PID, Parent: front.PID, Name: front.Name}
		session.Members = append([]control.Member{memberOf(front), guardian}, session.Members...)
	}
	session.Config = cmp.Or(session.Config, s.Config)
	return session.measured()
}

func (s Scope) silentStatus(address control.Address, front proc.Info) control.Status {
	status := control.Status{State: lifecycle.StateWorking, Why: silent, FreedInSeconds: -1, Members: s.treeOf(front)}
	guardian, found := address.Guardian()
	if !found {
		status.State, status.Why = lifecycle.StateEnding, string(lifecycle.LeashKilled)
	} else if evidence := outputSuspect(front.PID).Evidence(); evidence != lifecycle.NoEvidence {
		status.State, status.Why = lifecycle.StateAbandoned, string(evidence)
	}
	status.Guardian = guardian.ID
	for _, below := range proc.Descendants(guardian) {
		if _, registered := s.Config.EntryOf(below.ID); registered && status.Claude.PID == 0 {
			status.Claude = below.ID
		}
	}
	return status
}

func memberOf(info proc.Info) control.Member {
	return control.Member{PID: info.PID, Parent: info.Parent, Name: info.Name}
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
