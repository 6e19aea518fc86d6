package jobcontrol

import (
	"reflect"
	"syscall"
	"testing"

	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/ipc"
)

type fakeClaude struct {
	parked, frozen, stopping bool
	got                      []syscall.Signal
}

func (c *fakeClaude) Group() int                     { return 0 }
func (c *fakeClaude) Running() bool                  { return !c.parked }
func (c *fakeClaude) Frozen() bool                   { return c.frozen }
func (c *fakeClaude) Stopping() bool                 { return c.stopping }
func (c *fakeClaude) OwnSession() bool               { return false }
func (c *fakeClaude) Signal(sig syscall.Signal)      { c.got = append(c.got, sig) }
func (c *fakeClaude) SignalGroup(sig syscall.Signal) { c.got = append(c.got, sig) }

func TestJobControlWithoutATerminal(t *testing.T) {
	const suspend, stop, resume = syscall.SIGTSTP, syscall.SIGSTOP, syscall.SIGCONT
	type signals = []syscall.Signal
	for name, row := range map[string]struct {
		mode     lifecycle.Mode
		claude   fakeClaude
		steps    func(*Job)
		toClaude signals
		toFront  []ipc.Message
	}{
		"the front stops only once claude has": {
			steps:    func(j *Job) { j.OnSignal(suspend) },
			toClaude: signals{suspend},
		},
		"a stop and a continuation pass through": {
			steps:    func(j *Job) { j.OnSignal(suspend); j.OnStopped(suspend); j.OnSignal(resume) },
			toClaude: signals{suspend, resume},
			toFront:  []ipc.Message{ipc.Suspend{Signal: suspend}},
		},
		"with no claude the front stops at once, and only once": {
			claude:  fakeClaude{parked: true},
			steps:   func(j *Job) { j.OnSignal(suspend); j.OnSignal(suspend) },
			toFront: []ipc.Message{ipc.Suspend{Signal: suspend}},
		},
		"a suspension counts the continuations before it": {
			steps:    func(j *Job) { j.OnSignal(resume); j.OnStopped(suspend) },
			toClaude: signals{resume},
			toFront:  []ipc.Message{ipc.Suspend{Signal: suspend, Continues: 1}},
		},
		"a frozen claude is neither mirrored nor continued": {
			claude: fakeClaude{frozen: true},
			steps:  func(j *Job) { j.OnStopped(stop); j.OnSignal(resume) },
		},
		"a claude that suspends itself in its teardown is continued": {
			claude:   fakeClaude{stopping: true},
			steps:    func(j *Job) { j.OnStopped(suspend) },
			toClaude: signals{resume},
		},
		"a SIGSTOP is left to the teardown": {
			claude: fakeClaude{stopping: true},
			steps:  func(j *Job) { j.OnStopped(stop) },
		},
		"a stream run's host is not stopped with claude": {
			mode:  lifecycle.Stream,
			steps: func(j *Job) { j.OnStopped(suspend) },
		},
		"a job that cannot be stopped goes on": {
			steps:    func(j *Job) { j.OnStopped(suspend); j.OnUnstoppable() },
			toClaude: signals{resume},
			toFront:  []ipc.Message{ipc.Suspend{Signal: suspend}},
		},
	} {
		t.Run(name, func(t *testing.T) {
			var toFront []ipc.Message
			job := &Job{terminal: (*Direct)(nil), mode: row.mode, send: func(message ipc.Message) { toFront = append(toFront, message) }, report: func(lifecycle.Event) {}}
			job.Control(&row.claude)
			row.steps(job)
			if !reflect.DeepEqual(row.claude.got, row.toClaude) || !reflect.DeepEqual(toFront, row.toFront) {
				t.Errorf("claude got %v, and the front %+v", row.claude.got, toFront)
			}
		})
	}
}
