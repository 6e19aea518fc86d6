package rig

import "encoding/json"

// A Row is one session of `claude-leash ps --json`.
type Row struct {
	PID         int    `json:"pid"` // the front's, for a leashed run
	ClaudePID   int    `json:"claude_pid"`
	GuardianPID int    `json:"guardian_pid"`
	SessionID   string `json:"session_id"`
	State       string `json:"state"`
	Leashed     bool   `json:"leashed"`
	Cwd         string `json:"cwd"`
	Processes   int    `json:"processes"`
	MemoryBytes int64  `json:"memory_bytes"`
}

// Verb runs one of the leash's verbs to its end.
func (s *Sandbox) Verb(args ...string) Result {
	s.t.Helper()
	return s.Exec(Program{Argv: append([]string{s.Leash}, args...), Dir: s.Home})
}

// PS returns the sessions that the leash lists.
func (s *Sandbox) PS() []Row {
	s.t.Helper()
	result := s.Verb("ps", "--json")
	var rows []Row
	if err := json.Unmarshal([]byte(result.Stdout), &rows); err != nil || result.Exit != (Exit{}) {
		s.t.Fatalf("ps --json: %v: %+v", err, result)
	}
	return rows
}

// AwaitState waits until ps shows the process in that state.
func (s *Sandbox) AwaitState(p Process, state string) Row {
	s.t.Helper()
	var found Row
	reached := poll(func() bool {
		for _, row := range s.PS() {
			if row.PID == p.PID {
				found = row
			}
		}
		return found.State == state
	})
	if !reached {
		s.t.Fatalf("gave up waiting for %v to be %s; ps last said %+v", p, state, found)
	}
	return found
}
