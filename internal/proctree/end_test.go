package proctree

import (
	"bufio"
	"os/exec"
	"syscall"
	"testing"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/proctree/contain"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/lifecycle/ownership"
)

// listed is a container of exactly the processes that a test has started.
type listed []proc.Info

func (listed) Include(proc.ID) {}
func (listed) SetBusy(bool)    {}

func (l listed) Members() (contain.Snapshot, error) {
	snapshot := contain.Snapshot{Stable: true}
	for _, info := range l {
		if info.Alive() {
			snapshot.Members = append(snapshot.Members, info)
		}
	}
	return snapshot, nil
}

// start runs a shell that has run prelude, and then waits. ended tells the signal that it died of.
func start(t *testing.T, prelude string) (info proc.Info, ended func() syscall.Signal) {
	cmd := exec.Command("/bin/sh", "-c", prelude+"\necho; read line")
	cmd.Env, cmd.SysProcAttr = []string{}, &syscall.SysProcAttr{Setsid: true}
	_, _ = cmd.StdinPipe()
	ready, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	_, _ = bufio.NewReader(ready).ReadByte()
	info, _ = proc.Stat(cmd.Process.Pid)
	return info, func() syscall.Signal {
		if info.Alive() {
			return 0
		}
		_ = cmd.Wait()
		return cmd.ProcessState.Sys().(syscall.WaitStatus).Signal()
	}
}

func newTree(t *testing.T, members ...proc.Info) *Tree {
	policy := lifecycle.Policy{Grace: time.Minute, Spare: []string{"* shared*"}}
	return &Tree{Container: listed(members), Policy: policy, Config: claude.ConfigFolder(t.TempDir())}
}

func TestEachProcessGetsTheMildestSignalThatEndsIt(t *testing.T) {
	t.Parallel()
	first, firstEnded := start(t, "")
	mild, mildEnded := start(t, "")
	deaf, deafEnded := start(t, "trap '' TERM")
	shared, sharedEnded := start(t, ": shared")

	result := newTree(t, first, mild, deaf, shared).End([]proc.Info{first}, lifecycle.TearDown{First: syscall.SIGUSR1})
	got := [...]syscall.Signal{firstEnded(), mildEnded(), deafEnded(), sharedEnded()}
	if want := [...]syscall.Signal{syscall.SIGUSR1, syscall.SIGTERM, syscall.SIGKILL, 0}; got != want {
		t.Errorf("they died of %v, want %v", got, want)
	}
	if result.Processes != 3 || len(result.Killed) != 3 || len(result.Spared) != 1 || result.Incomplete {
		t.Errorf("the result is %+v", result)
	}
}

func TestAProcessThatCannotBeReadHoldsUpNobodyAndIsEndedAtLast(t *testing.T) {
	t.Parallel()
	stuck, stuckEnded := start(t, "")
	other, otherEnded := start(t, "")
	tree, never := newTree(t, stuck, other), make(chan struct{})
	defer close(never)
	tree.imageOf = func(info proc.Info) image {
		if info.ID == stuck.ID {
			<-never
		}
		return readImage(info, nil, tree.Config)
	}

	result := tree.End(nil, lifecycle.TearDown{First: syscall.SIGTERM})
	if first, second := otherEnded(), stuckEnded(); first != syscall.SIGTERM || second != syscall.SIGKILL || result.Incomplete {
		t.Errorf("the other died of %v and the stuck one of %v: %+v", first, second, result)
	}
}

func TestEndingAPartLeavesTheRest(t *testing.T) {
	t.Parallel()
	part, partEnded := start(t, "")
	rest, restEnded := start(t, "")

	newTree(t, part, rest).endPart(nil, time.Minute, func(member Member) bool { return member.ID == part.ID })
	if first, second := partEnded(), restEnded(); first != syscall.SIGTERM || second != 0 {
		t.Errorf("the part died of %v, and the rest of %v", first, second)
	}
}

func TestAProcessThatShowsNoEnvironmentForAMomentIsNoLeftover(t *testing.T) {
	t.Parallel()
	helper, ended := start(t, "")
	tree := newTree(t, helper)
	reads := 0
	tree.imageOf = func(proc.Info) (read image) {
		if reads++; reads <= 2 {
			read.state, read.Wiped = imageChanging, true
		} else {
			read.Origin = ownership.OriginServer
		}
		return read
	}
	if result := tree.End(nil, lifecycle.TearDown{KeepLeftovers: true}); len(result.Spared) > 0 || ended() == 0 {
		t.Errorf("the helper of an MCP server has survived: %+v", result)
	}
}

// slow is a container on a busy machine.
type slow struct{ listed }

func (s slow) Members() (contain.Snapshot, error) {
	time.Sleep(300 * time.Millisecond)
	return s.listed.Members()
}

func TestASlowScanStillTellsClaudesTaskFromALeftover(t *testing.T) {
	t.Parallel()
	parent, _ := start(t, "")
	task, taskEnded := start(t, "")
	leftover, leftoverEnded := start(t, "")
	task.Parent = parent.PID
	tree := newTree(t)
	tree.Container = slow{listed{parent, task, leftover}}
	tree.imageOf = func(proc.Info) (read image) {
		read.Origin = ownership.OriginBash
		return read
	}

	tree.End([]proc.Info{parent}, lifecycle.TearDown{First: syscall.SIGTERM, KeepLeftovers: true})
	if first, second := taskEnded(), leftoverEnded(); first != syscall.SIGTERM || second != 0 {
		t.Errorf("the task died of %v, and the leftover of %v", first, second)
	}
}
