//go:build linux

package main

import (
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"golang.org/x/sys/unix"

	"claude-leash/integration/process"
	"claude-leash/integration/rig"
)

// Every process of a scenario inherits these two descriptors. The stand-in's host role uses those below.
const (
	// lifelineFD gives EOF when the stage is gone.
	lifelineFD = 7
	journalFD  = 8
)

// stay is the shell command by which a process does nothing for as long as the stage lives.
var stay = fmt.Sprint("read line <&", lifelineFD)

// family is all that a stage has started. The stage is a subreaper, so no process can get out from
// below it: it finds a survivor without any marker, and never signals what is not its own.
type family struct {
	lifeline, journal *os.File

	// reaping keeps the list of the stage's children still.
	reaping sync.Mutex
	cleared bool
	exits   map[int]rig.Exit
}

func (s *stage) foundFamily() {
	rig.Check(s.t, unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0))
	if _, err := os.Stat("/proc/thread-self/children"); err != nil {
		s.t.Fatalf("the soak needs a kernel with CONFIG_PROC_CHILDREN: %v", err)
	}
	var lifeline [2]int // the writing end stays open until the exit
	rig.Check(s.t, syscall.Pipe2(lifeline[:], syscall.O_CLOEXEC))
	s.lifeline, s.exits = os.NewFile(uintptr(lifeline[0]), "lifeline"), map[int]rig.Exit{}
	s.openJournal()

	deaths := make(chan os.Signal, 1)
	signal.Notify(deaths, syscall.SIGCHLD)
	go func() {
		for range deaths {
			s.reaping.Lock()
			s.reap()
			s.reaping.Unlock()
			s.change(func() {})
		}
	}()
}

// reap reports whether any child is left. The caller holds reaping.
func (f *family) reap() (childrenLeft bool) {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG, nil)
		if pid <= 0 {
			return err != syscall.ECHILD
		}
		f.exits[pid] = rig.ExitOf(status)
	}
}

func (f *family) exitOf(p rig.Process) (exit rig.Exit, known bool) {
	f.reaping.Lock()
	defer f.reaping.Unlock()
	f.reap()
	exit, known = f.exits[p.PID]
	return exit, known
}

// ownTerminal, in place of a group, makes a program the leader of the terminal that is its stdin.
const ownTerminal = -1

// spawn starts a program in the process group of that number, or in a new one for zero. files are its first descriptors.
func (f *family) spawn(program rig.Program, group int, files ...*os.File) (rig.Process, error) {
	const closed = ^uintptr(0)
	fds := slices.Repeat([]uintptr{closed}, journalFD+1)
	for fd, file := range files {
		fds[fd] = file.Fd()
	}
	fds[lifelineFD], fds[journalFD] = f.lifeline.Fd(), f.journal.Fd()
	f.reaping.Lock()
	defer f.reaping.Unlock()
	if f.cleared {
		return rig.Process{}, os.ErrClosed
	}
	system := &syscall.SysProcAttr{Setpgid: true, Pgid: group}
	if group == ownTerminal {
		system = &syscall.SysProcAttr{Setsid: true, Setctty: true}
	}
	pid, err := syscall.ForkExec(program.Argv[0], program.Argv, &syscall.ProcAttr{
		Dir: program.Dir, Env: program.Env.List(), Files: fds, Sys: system,
	})
	delete(f.exits, pid)
	return identify(pid), err
}

// identify returns a dead process for a pid that has none.
func identify(pid int) rig.Process {
	info, _ := process.Find(pid)
	return rig.Process{PID: pid, Start: info.Start}
}

// childrenOf includes zombies.
func childrenOf(pid int) (pids []int) {
	lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
	for _, list := range lists {
		text, _ := os.ReadFile(list) // the thread may have ended
		for field := range strings.FieldsSeq(string(text)) {
			child, _ := strconv.Atoi(field)
			pids = append(pids, child)
		}
	}
	return pids
}

func (f *family) children() []int {
	f.reaping.Lock()
	defer f.reaping.Unlock()
	return childrenOf(os.Getpid())
}

// An observation is a live process with its command line and environment, which it no longer shows once it is dying.
type observation struct {
	process.Info
	env, args []string
}

// observe reads the command line last: if that is there, the environment was too.
func observe(info process.Info) observation {
	env := info.Environ()
	return observation{info, env, info.Args()}
}

// snapshot lists all that lives below the stage. It repeats until two readings agree and none is in the middle of an exec.
func (s *stage) snapshot() (living []observation) {
	var before []int
	s.polling(s.Timeout, func() bool {
		pids, steady := s.children(), true
		living = nil
		for i := 0; i < len(pids); i++ {
			if info, alive := process.Find(pids[i]); alive {
				seen := observe(info)
				living, pids, steady = append(living, seen), append(pids, childrenOf(pids[i])...), steady && len(seen.args) > 0
			}
		}
		steady, before = steady && slices.Equal(pids, before), pids
		return steady
	})
	return living
}

// killAll kills the stage's own children, which nobody else can reap, until the orphans have all come up to it.
func (f *family) killAll() {
	f.reaping.Lock()
	defer f.reaping.Unlock()
	for f.cleared = true; f.reap(); {
		pids := childrenOf(os.Getpid())
		for _, pid := range pids {
			_ = syscall.Kill(pid, syscall.SIGKILL)
		}
		for _, pid := range pids {
			_, _ = syscall.Wait4(pid, nil, 0, nil)
		}
	}
}
