//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// trims gives the primary two MCP servers. It calls one at once, and the other not before that has been trimmed.
type trims struct {
	Timeout time.Duration
	// Stubborn servers outlast SIGTERM, so that messages and faults fall into the trim.
	Stubborn bool `json:",omitempty"`
}

const (
	usedServer, idleServer = "used", "idle"
	// trimsEvery gives trims to one seed in so many.
	trimsEvery = 5
	// serverSignalled is a server's own entry in the journal.
	serverSignalled = spec.EventKind("server signalled")
)

func (p *plan) drawTrims(d dice) {
	if p.Primary.Mode == commandMode {
		return
	}
	p.Trims = &trims{Timeout: d.between(60*time.Millisecond, 250*time.Millisecond), Stubborn: d.percent(50)}
	p.Primary.Traffic = slices.Concat(
		[]step{{Kind: callUsed}, {Kind: untilTrimming}, {Kind: oneOf(d, prompt, poll, callIdle, callIdle), Pause: d.moment()}},
		p.Primary.Traffic,
		[]step{{Kind: callIdle}, {Kind: callUsed}},
	)
}

// serveMCP adds the servers to the primary's command.
func (s *stage) serveMCP(program *rig.Program) {
	servers := rig.Object{}
	for _, name := range []string{usedServer, idleServer} {
		servers[name] = rig.Server("sh", s.path(name+".sh"))
	}
	program.Argv = append(program.Argv, rig.MCPConfig(servers))
	// Nothing is trimmed for being quiet while idle_timeout is off.
	program.Env = program.Env.With(rig.Setting("idle_timeout", "1h")).With(rig.Setting("server_timeout", s.plan.Trims.Timeout.String()))
}

func (s *stage) writeServers() {
	for _, name := range []string{usedServer, idleServer} {
		tell := fmt.Sprintf(`echo '{"Kind":"%s","Args":["%s"],"Parent":'$PPID} >&%d`, serverSignalled, name, journalFD)
		lines := []string{"trap '' HUP INT QUIT USR1", "trap " + rig.Quote(tell) + " TERM", stay}
		if s.plan.Trims.Stubborn {
			lines = append(lines, "trap '' TERM", stay)
		}
		rig.Check(s.t, os.WriteFile(s.path(name+".sh"), []byte(strings.Join(lines, "\n")+"\n"), 0o600))
	}
}

// undisturbed is true while nothing has given the leash a reason to end the claude's run.
func (c *claude) undisturbed() bool {
	r := c.run
	return r != nil && r.excusedBy == "" && !r.mayLeave && !r.stage.reached[teardown]
}

func (s *stage) witnessServerSignal(event spec.Event) {
	s.note("server %s is signalled", event.Args[0])
	if c := s.claudes[event.Parent]; c != nil && !c.leaving && c.undisturbed() {
		c.trimmed, s.happened["a trim"] = true, true
		s.reach(trimming)
	}
}

func (s *stage) witnessCall(c *claude, server string) {
	c.hasUsedServer = true
	if server == idleServer && c.trimmed {
		s.happened["a call to a trimmed server"] = true
	}
}

// checkServerLoss is called when a server that has been used has ended, or its claude has been told to.
func (s *stage) checkServerLoss(c *claude) {
	if c.hasUsedServer && c.undisturbed() {
		c.run.violate(wrongKill, "lost a server that it had used")
	}
}

// awaitTrim waits until the leash has begun to end a server. Only an undisturbed run's must.
func (r *run) awaitTrim() {
	s := r.stage
	undisturbed := len(s.plan.Faults)+len(s.plan.Newcomers) == 0 && s.plan.Bare == ""
	timeout := parkingWait
	if undisturbed {
		timeout += s.Timeout
	}
	s.within(parkingWait, func() bool { return r.answered() || r.over })
	s.change(func() { s.reach(quiet) })
	s.within(timeout, func() bool { return s.reached[trimming] || r.over || r.mustEnd || r.jammed != "" })
	s.change(func() {
		if undisturbed && !s.reached[trimming] {
			r.violate(hang, "does not trim its unused server")
		}
	})
}
