//go:build linux

package main

import (
	"fmt"
	"os"
	"syscall"
	"time"

	"claude-leash/integration/rig"
)

// A crowd is leashed stand-in sessions of one config folder, and other processes.
type crowd struct{ sessions, others int }

var crowds = [2]crowd{{20, 500}, {200, 5000}}

func (c crowd) String() string { return fmt.Sprintf("%s, %d among %d", leash, c.sessions, c.others) }

// crowdTimes are the samples in one crowd. The pairs are with a subreaper and without.
type crowdTimes struct {
	start, teardown [2]series
	ps              series
}

// measureScale starts and ends one more session, again and again, in a small crowd and in a large one, which
// alternate twice. The start names its session, so it takes the lock and reads the registry, and runs to
// the reply to initialize. The teardown runs from closing the host's sockets until all that the session
// started is dead, an MCP server and its detached helper included. ps is timed from its fork to its exit.
func measureScale(t rig.T) (figures []fmt.Stringer) {

	var times [2]crowdTimes
	for pass := range 4 {
		if !rig.Script(func(t rig.T) { times[pass%2].sample(t, crowds[pass%2]) }) {
			t.Fatalf("no figures for %v", crowds[pass%2])
		}
	}
	pair := func(small, large series) []series {
		return []series{{crowds[0].String(), small.samples}, {crowds[1].String(), large.samples}}
	}
	for i, variant := range []struct {
		suffix string
		target target
	}{{"", target{atMost: 1.5}}, {", without a subreaper", target{}}} {
		figures = append(figures,
			figure{title: "Start in a crowd" + variant.suffix, unit: "ms", series: pair(times[0].start[i], times[1].start[i]), relative: true, target: variant.target},
			figure{title: "Teardown in a crowd" + variant.suffix, unit: "ms", series: pair(times[0].teardown[i], times[1].teardown[i]), relative: true, target: variant.target})
	}
	return append(figures, figure{title: "ps", unit: "ms", series: pair(times[0].ps, times[1].ps), target: target{atMost: 200}})
}

func (l lab) gather(size crowd) {
	startBystanders(l.t, size.others)
	for range size.sessions {
		s := l.connect(l.editorRun(leash, rig.Launch{}))
		l.t.Cleanup(s.close)
		s.ask(rig.Say("hello"))
	}
}

func (c *crowdTimes) sample(t rig.T, size crowd) {
	l := newLab(t, rig.StandIn)
	l.gather(size)
	for range rounds(15) {
		for i, env := range []rig.Env{nil, withoutSubreaper} {
			id := rig.NewSessionID()
			program := l.editorRun(leash, rig.Launch{Args: []string{"--session-id=" + id, l.StubbornMCP(id)}, Env: env})
			start := time.Now()
			s := l.connect(program)
			c.start[i].samples = append(c.start[i].samples, millisecondsSince(start))

			l.MCP(id)
			c.teardown[i].samples = append(c.teardown[i].samples, timeToExit(t, treeOf(s.process), func() {
				s.out.Close()
				s.in.Close()
			}))
			_ = s.cmd.Wait() // its status is that of a terminated claude
		}
	}
	if listed := len(l.PS()); listed != size.sessions {
		t.Fatalf("ps lists %d of %d sessions", listed, size.sessions)
	}
	for range rounds(5) {
		start := time.Now()
		l.Verb("ps")
		c.ps.samples = append(c.ps.samples, millisecondsSince(start))
	}
}

// startBystanders starts cats that read one pipe, so that they end with this program, however it ends.
func startBystanders(t rig.T, count int) {
	cat := rig.Tool(t, "cat")
	input, lifeline, err := os.Pipe()
	rig.Check(t, err)
	defer input.Close()
	var pids []int
	t.Cleanup(func() {
		lifeline.Close()
		for _, pid := range pids {
			_, _ = syscall.Wait4(pid, nil, 0, nil)
		}
	})
	for range count {
		pid, err := syscall.ForkExec(cat, []string{"cat"}, &syscall.ProcAttr{Files: []uintptr{input.Fd(), 1, 2}})
		rig.Check(t, err)
		pids = append(pids, pid)
	}
}
