//go:build linux

package main

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"claude-leash/integration/process"
	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// A bystander is no leash's to end.
type bystander struct {
	rig.Process
	what string
	// forfeit is true of a bare claude that the conflict table lets a newcomer replace.
	forfeit bool
}

func (s *stage) stand(what string, env rig.Env, group int) rig.Process {
	program := rig.Program{Argv: []string{filepath.Join(s.Tools, "sh"), "-c", stay}, Env: s.environment().With(env), Dir: s.path("elsewhere")}
	p, err := s.spawn(program, group)
	s.must(err)
	s.change(func() { s.bystanders = append(s.bystanders, bystander{Process: p, what: what}) })
	return p
}

// standSibling starts a process of the host's, and returns the group that the contenders share with it.
func (s *stage) standSibling() (group int) {
	return s.stand("a process in the host's group", nil, 0).PID
}

// standLookalike starts a process that has the variables of another claude's child, and
// gives it a stale registry entry for the session, as if its pid had been recycled.
func (s *stage) standLookalike() {
	p := s.stand("a process with a recycled pid", rig.Env{
		"CLAUDECODE": "1", "CLAUDE_CODE_SESSION_ID": rig.NewSessionID(), "CLAUDE_PROJECT_DIR": s.path("project"),
	}, 0)
	earlier := rig.Process{PID: p.PID, Start: p.Start - 1}
	entry := rig.Object{
		"pid": p.PID, "procStart": earlier.RegistryStart(), "pidDomain": process.RegistryDomain(),
		"sessionId": s.session, "cwd": s.path("project"), "kind": "interactive", "status": "idle",
	}
	s.must(os.WriteFile(s.path("config", "sessions", fmt.Sprint(p.PID, ".json")), []byte(spec.JSON(entry)), 0o600))
}

// standBare starts a claude without a leash, and returns once that is in the registry.
func (s *stage) standBare() {
	stdout, childOut := s.connect(false, false)
	defer childOut.Close()
	p, err := s.spawn(rig.Program{
		Argv: slices.Concat([]string{s.Claude, "--resume=" + s.session}, streamArgs), Dir: s.path("project"),
		Env: s.environment().With(rig.WithQuirks(rig.Quirks{IgnoreEOF: true, SlowExit: s.plan.Primary.SlowExit})),
	}, 0, s.lifeline, childOut, childOut)
	s.must(err)
	if !s.polling(s.Timeout, func() bool {
		entry, _ := os.ReadFile(s.path("config", "sessions", fmt.Sprint(p.PID, ".json")))
		return rig.Message(entry).Get("status").Exists()
	}) {
		s.must(fmt.Errorf("the bare claude %v did not register", p))
	}
	if s.plan.Bare == abandoned {
		stdout.Close()
	}
	s.t.Cleanup(func() { stdout.Close() })
	s.change(func() {
		forfeit := s.plan.Bare == abandoned || s.plan.OnConflict == "replace"
		s.bystanders = append(s.bystanders, bystander{p, "a claude without a leash", forfeit})
		s.happened["a holder without a leash"] = true
	})
}
