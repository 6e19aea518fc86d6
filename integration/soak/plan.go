//go:build linux

package main

import (
	"time"

	"claude-leash/integration/standin/spec"
)

// A plan is a scenario. It follows from the seed alone.
type plan struct {
	// IdleTimeout is zero where it is off.
	IdleTimeout, Grace     time.Duration
	IdleAction, OnConflict string
	Shortage               shortage `json:",omitempty"`
	Trims                  *trims   `json:",omitempty"`

	// Bare is a claude without a leash that has the session before anyone else.
	Bare      bareHolder `json:",omitempty"`
	Primary   role
	Newcomers []role `json:",omitempty"`
	// Neighbour is a leashed run of another session, which nothing may touch.
	Neighbour *role   `json:",omitempty"`
	Faults    []fault `json:",omitempty"`
	// Typing makes it a scenario in a terminal, which has none of the others' parts.
	Typing *typing `json:",omitempty"`
}

type bareHolder string

const (
	attended  bareHolder = "attended"
	abandoned bareHolder = "abandoned"
)

// A role is one leashed run, and what its host does.
type role struct {
	// KeepsLeftovers is true if the run has the default setting, and not one that ends what the Bash tool left.
	KeepsLeftovers bool `json:",omitempty"`

	Mode    mode
	Session sessionChoice
	// A newcomer starts Delay after the primary has taken After steps.
	After int           `json:",omitempty"`
	Delay time.Duration `json:",omitempty"`
	// Pipes stand for node's sockets. OwnHost gives the run a parent that can crash.
	Pipes, OwnHost        bool          `json:",omitempty"`
	IgnoreEOF, IgnoreTerm bool          `json:",omitempty"`
	SlowExit              time.Duration `json:",omitempty"`

	Tree    []*node `json:",omitempty"`
	Traffic []step  `json:",omitempty"`
	Closing closing
	// Abrupt closes without waiting for the answers.
	Abrupt bool `json:",omitempty"`
}

type mode string

const (
	editorMode  mode = "editor"
	sdkMode     mode = "sdk"
	commandMode mode = "command"
)

type sessionChoice string

const (
	resumed sessionChoice = "resume"
	fresh   sessionChoice = "fresh"
	// continued shows its ID only after claude has started.
	continued sessionChoice = "continue"
)

// A closing is how a host ends a run that is still there at the end of the scenario.
type closing string

const (
	endInput     closing = "EOF"
	claudeExits  closing = "claude exits"
	terminate    closing = "SIGTERM"
	closeStreams closing = "close streams"
	crashHost    closing = "crash host"
	stopVerb     closing = "stop"
)

// terminalEvery makes each seed that it divides a scenario in a terminal.
const terminalEvery = 7

func drawPlan(seed uint64) plan {
	d := newDice(seed)
	p := plan{
		Grace:      d.between(50*time.Millisecond, 400*time.Millisecond),
		IdleAction: oneOf(d, "park", "park", "park", "exit"),
		OnConflict: oneOf(d, "auto", "auto", "auto", "auto", "replace", "replace", "refuse"),
	}
	if seed%terminalEvery == 0 {
		p.drawTyping(d)
		return p
	}
	hasTrims := seed%trimsEvery == 0
	if !hasTrims && d.percent(60) {
		p.IdleTimeout = d.between(60*time.Millisecond, 250*time.Millisecond)
	}
	p.Primary = p.drawRole(d, oneOf(d, resumed, resumed, resumed, fresh), 8)
	if hasTrims {
		p.drawTrims(d)
	} else {
		p.drawShortage(d)
	}
	if p.Primary.Session == resumed && d.percent(8) {
		p.Bare = oneOf(d, attended, abandoned, abandoned)
	}
	for range oneOf(d, 0, 0, 0, 0, 0, 0, 1, 1, 1, 3) {
		newcomer := p.drawRole(d, oneOf(d, resumed, resumed, resumed, resumed, resumed, continued), 2)
		newcomer.After, newcomer.Delay = d.IntN(len(p.Primary.Traffic)+1), d.moment()
		if len(p.Newcomers) > 0 && d.percent(70) {
			newcomer.After, newcomer.Delay = p.Newcomers[0].After, p.Newcomers[0].Delay
		}
		p.Newcomers = append(p.Newcomers, newcomer)
	}
	if d.percent(15) {
		p.Neighbour = newNeighbour()
	}
	p.drawFaults(d)
	return p
}

func newNeighbour() *role {
	return &role{Mode: editorMode, Session: fresh, Tree: []*node{{Origin: spec.FromMCP, DoubleFork: true, Setsid: true}}, Closing: endInput}
}

func (p *plan) drawRole(d dice, session sessionChoice, steps int) role {
	r := role{
		Mode: oneOf(d, editorMode, editorMode, editorMode, editorMode, editorMode, sdkMode, sdkMode, sdkMode, commandMode), Session: session,
		Pipes: d.percent(25), OwnHost: d.percent(25), IgnoreEOF: d.percent(40), IgnoreTerm: d.percent(5), Abrupt: d.percent(25),
	}
	// An editor has sockets. On a pipe, nothing could keep a prompt from crossing its run's silent exit.
	r.Pipes = r.Pipes && r.Mode != editorMode
	if d.percent(35) {
		r.SlowExit = d.moment()
	}
	if d.percent(steps * 11) {
		r.Tree = drawTree(d)
		r.KeepsLeftovers = r.IgnoreEOF && p.Bare == "" && keepLeftovers(r.Tree)
	}
	closings := []closing{terminate, closeStreams, stopVerb}
	if r.OwnHost {
		closings = append(closings, crashHost, crashHost, crashHost)
	}
	if r.Mode == commandMode {
		r.IgnoreEOF = true
	} else {
		r.Traffic = p.drawTraffic(d, d.IntN(steps+1))
		closings = append(closings, claudeExits)
	}
	// Outside an editor, a claude that stays after EOF has a whole minute.
	if r.Mode == editorMode || !r.IgnoreEOF {
		closings = append(closings, endInput, endInput)
	}
	r.Closing = oneOf(d, closings...)
	return r
}
