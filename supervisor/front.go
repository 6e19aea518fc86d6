package supervisor

import (
	"bufio"
	"os"
	"os/signal"
	"slices"
	"strconv"
	"strings"
	"syscall"

	"claude-leash/internal/claude"
	"claude-leash/internal/contain"
	"claude-leash/internal/control"
	"claude-leash/internal/proc"
	"claude-leash/internal/state"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
	"claude-leash/sessionlock"
)

// front stays in the host's process group. It forwards signals, mirrors job control and reproduces the exit status.
type front struct {
	address  control.Address
	mode     lifecycle.Mode
	tree     *teardown.Tree
	link     *link
	guardian int
	signals  chan os.Signal
	children chan os.Signal
	// stoppedBy is the signal that is not caught while the front is stopped, and continues counts each SIGCONT.
	stoppedBy syscall.Signal
	continues int32

	// What the guardian has told, in case it dies.
	claudes []proc.Info
	lock    *os.File
	lent    *terminal
	// unfinished is set if the guardian's own teardown fell short.
	unfinished *lifecycle.TearDown

	status, guardianStatus *lifecycle.Status
}

// runFront returns only if it could start nothing.
func runFront(target program, policy lifecycle.Policy) error {
	self, err := proc.Self()
	if err != nil {
		return err
	}
	env := proc.Env(os.Environ())
	f := &front{address: control.AddressOf(self.ID), mode: modeOf(claude.Parse(target.argv)), signals: make(chan os.Signal, 32), children: make(chan os.Signal, 1)}
	family, err := contain.Adopt(self, contain.Marker(f.address.String()))
	if err != nil {
		return err
	}
	f.tree = &teardown.Tree{Container: family, Policy: policy, Config: claude.ConfigFolderOf(env), Inherited: env}
	// These three come first, so that none of them can be missed. The rest are set up while the guardian starts.
	catch(f.signals, forwarded()[:3]...)
	signal.Notify(f.children, syscall.SIGCHLD)
	if err := f.startGuardian(target); err != nil {
		return err
	}
	catch(f.signals, forwarded()[3:]...)
	signal.Notify(f.signals, syscall.SIGCONT)
	_ = os.Chdir("/")
	f.serve()
	f.finish()
	return nil
}

func (f *front) startGuardian(target program) error {
	executable, err := proc.Executable()
	if err != nil {
		return err
	}
	// The guardian's end keeps its number, so that it displaces no descriptor that claude is to inherit.
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return err
	}
	defer syscall.Close(ends[1])
	syscall.CloseOnExec(ends[0])
	f.link = &link{fd: ends[0]}
	argv := slices.Concat([]string{claude.GuardianName, strconv.Itoa(ends[1]), strconv.Itoa(os.Getpid()), target.trail, target.path}, target.argv)
	f.guardian, err = syscall.ForkExec(executable, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	return err
}

// serve returns when the guardian is dead.
func (f *front) serve() {
	for notes := f.link.receive(); notes != nil || f.guardianStatus == nil; {
		select {
		case sig := <-f.signals:
			f.pass(sig)
		case <-f.children:
			f.reap()
		case next, open := <-notes:
			if open {
				f.take(next)
			} else {
				notes = nil
			}
		}
	}
}

func (f *front) reap() {
	reap(func(pid int, waited syscall.WaitStatus) {
		if status, ended := statusOf(waited); ended && pid == f.guardian && f.guardianStatus == nil {
			f.guardianStatus = &status
		}
	})
}

func (f *front) take(next note) {
	switch next.Kind {
	case noteLock:
		f.lock.Close()
		f.lock = next.file
	case noteClaude:
		id := proc.ID{PID: int(next.PID), Start: next.Start}
		if next.Yes {
			f.claudes = nil
		}
		f.claudes = append(f.claudes, proc.Info{ID: id, Group: int(next.Code)})
		f.tree.Container.Include(id)
	case noteLent:
		if f.lent == nil {
			f.lent = openTerminal(syscall.Getpgrp(), f.mode)
		}
		f.lent.borrowedBy(int(next.PID), next.Modes)
	case noteSuspend:
		f.suspend(syscall.Signal(next.Signal), next.Yes, next.Code)
	case noteAsk:
		go func() { f.link.send(noteFields{Kind: noteAnswer, Yes: readYes()}) }()
	case noteUnfinished:
		f.unfinished = &lifecycle.TearDown{First: syscall.SIGTERM, KeepLeftovers: next.Yes}
	case noteExit:
		f.status = &lifecycle.Status{Code: int(next.Code), Signal: syscall.Signal(next.Signal)}
		f.link.send(noteFields{Kind: noteGoodbye})
	}
}

func readYes() bool {
	line, err := bufio.NewReader(os.Stdin).ReadString('\n')
	if err != nil {
		os.Stderr.WriteString("\n")
	}
	answer := strings.ToLower(strings.TrimSpace(line))
	return err == nil && (answer == "y" || answer == "yes")
}

func (f *front) finish() {
	log := state.Log{Folder: state.In(f.tree.Config), Run: f.address.String()}
	if f.status == nil {
		f.status = f.guardianStatus
		f.rescue(f.tree.Policy.TearDown(f.mode, lifecycle.LeashKilled, lifecycle.Status{}), func(result teardown.Result) {
			log.WriteEnding(os.Getpid(), lifecycle.LeashKilled, result)
		})
	} else if f.unfinished != nil {
		// The guardian has logged the end, and the spared.
		f.rescue(*f.unfinished, func(result teardown.Result) {
			_ = log.Write(state.Records(teardown.Result{Killed: result.Killed, Unkillable: result.Unkillable})...)
		})
	}
	exitAs(*f.status)
}

// rescue does the teardown that the guardian could not.
func (f *front) rescue(plan lifecycle.TearDown, record func(teardown.Result)) {
	signal.Ignore(syscall.SIGTTOU)
	proc.RegainDescriptors()
	results := make(chan teardown.Result)
	go func() { results <- f.tree.End(f.claudes, plan) }()
	for {
		select {
		case <-f.children:
			f.reap()
		case result := <-results:
			f.reap()
			f.lent.takeBack(true)
			record(result)
			folder := state.In(f.tree.Config)
			f.address.Remove(folder)
			f.lock.Close()
			sessionlock.Tidy(folder)
			return
		}
	}
}
