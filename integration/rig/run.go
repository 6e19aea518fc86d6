package rig

import (
	"bufio"
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"syscall"
	"time"

	"claude-leash/integration/standin/spec"
)

// A Program is a command to start in the sandbox.
type Program struct {
	Argv     []string // the first is a path
	Env      Env      // added to the sandbox's
	Dir      string   // the sandbox's Project if empty
	Pipes    bool     // pipes for its streams, instead of node's socket pairs
	Killable bool     // its parent is a process of its own, for [Run.Crash]
}

// Exit is how a process ended: by a signal, or else with a code. The zero value is success.
type Exit struct {
	Code   int
	Signal syscall.Signal
}

// ExitOf decodes a wait status.
func ExitOf(status syscall.WaitStatus) Exit {
	if status.Signaled() {
		return Exit{Signal: status.Signal()}
	}
	return Exit{Code: status.ExitStatus()}
}

func (e Exit) String() string {
	if e.Signal != 0 {
		return fmt.Sprintf("death by signal %d", e.Signal)
	}
	return fmt.Sprintf("status %d", e.Code)
}

// Result is all that a finished program gave.
type Result struct {
	Exit           Exit
	Stdout, Stderr string
}

// A Run is a started program, with the test at the other end of its three streams.
type Run struct {
	Process Process // under the leash, the front
	Parent  Process // the host process, if the program is Killable

	box            *Sandbox
	stdin          *os.File
	pipes          bool
	stdout, stderr *recorder
	exited         chan struct{}
	exit           Exit
	consumed       int // how much of stdout Await has passed over
}

// Command prepares a program for a test that wires the streams itself. The
// program gets a session of its own, out of reach of the developer's terminal.
func (s *Sandbox) Command(p Program) *exec.Cmd {
	return &exec.Cmd{
		Path: p.Argv[0], Args: p.Argv, Env: s.Env.With(p.Env).List(), Dir: cmp.Or(p.Dir, s.Project),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
}

// Exec runs a program to its end, with an empty stdin.
func (s *Sandbox) Exec(p Program) Result {
	s.t.Helper()
	run := s.Spawn(p)
	run.CloseInput()
	result := Result{Exit: run.Wait(), Stdout: run.Stdout(), Stderr: run.Stderr()}
	run.CloseStreams()
	s.mu.Lock()
	defer s.mu.Unlock()
	// The test has the whole result; a failure report is better off without each poll of ps.
	if last := len(s.runs) - 1; s.runs[last] == run {
		s.runs = s.runs[:last]
	}
	return result
}

// Spawn starts a program.
func (s *Sandbox) Spawn(p Program) *Run {
	s.t.Helper()
	return s.spawn(p, func() {})
}

// spawn has the waiting messages on stdin before the program starts. They must fit in the stream's buffer.
func (s *Sandbox) spawn(p Program, onOutput func(), waiting ...Object) *Run {
	s.t.Helper()
	stdin, childStdin := connect(s.t, p.Pipes, true)
	stdout, childStdout := connect(s.t, p.Pipes, false)
	stderr, childStderr := connect(s.t, p.Pipes, false)
	defer childStdin.Close()
	defer childStdout.Close()
	defer childStderr.Close()
	r := &Run{
		box: s, stdin: stdin, pipes: p.Pipes, exited: make(chan struct{}),
		stdout: record(s.t, stdout, onOutput), stderr: record(s.t, stderr, func() {}),
	}
	for _, message := range waiting {
		r.Send(message)
	}
	cmd := s.Command(p)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = childStdin, childStdout, childStderr
	if p.Killable {
		r.startUnderParent(cmd)
	} else {
		r.start(cmd)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.runs = append(s.runs, r)
	return r
}

func (r *Run) start(cmd *exec.Cmd) {
	r.box.t.Helper()
	Check(r.box.t, cmd.Start())
	r.Process = r.box.Track(cmd.Process.Pid)
	go func() {
		_ = cmd.Wait() // the status says it all
		r.exit = ExitOf(cmd.ProcessState.Sys().(syscall.WaitStatus))
		close(r.exited)
	}()
}

func (r *Run) startUnderParent(cmd *exec.Cmd) {
	t := r.box.t
	t.Helper()
	reports, reporter, err := os.Pipe()
	Check(t, err)
	cmd.Path = r.box.standInNamed("host")
	cmd.Args = append([]string{"host", spec.RoleParent}, cmd.Args...)
	cmd.ExtraFiles = []*os.File{reporter, r.stdin, r.stdout.file, r.stderr.file}
	Check(t, cmd.Start())
	reporter.Close()
	r.Parent = r.box.Track(cmd.Process.Pid)
	go cmd.Wait()

	lines := bufio.NewReader(reports)
	var pid int
	if _, err := fmt.Fscanln(lines, &pid); err != nil {
		t.Fatalf("the host process started nothing: %s", r.Stderr())
	}
	r.Process = r.box.Track(pid)
	go func() {
		defer reports.Close()
		var status syscall.WaitStatus
		if _, err := fmt.Fscanln(lines, &status); err == nil {
			r.exit = ExitOf(status)
			close(r.exited)
		}
	}()
}

// Write sends bytes to stdin, and waits while the program does not read. Any goroutine may call it.
func (r *Run) Write(data []byte) (int, error) {
	_ = r.stdin.SetWriteDeadline(time.Now().Add(Timeout)) // on a closed stream, Write fails too
	return r.stdin.Write(data)
}

// CloseInput gives the program EOF on stdin, and keeps reading its output.
func (r *Run) CloseInput() {
	// A Killable parent has a copy of the socket, so closing ours is not enough.
	if conn, err := r.stdin.SyscallConn(); err == nil && !r.pipes {
		_ = conn.Control(func(fd uintptr) { _ = syscall.Shutdown(int(fd), syscall.SHUT_WR) })
	}
	r.stdin.Close()
}

// CloseOutput closes the host's end of stdout alone. A Killable parent would keep it open.
func (r *Run) CloseOutput() { r.stdout.file.Close() }

// CloseStreams closes the host's end of all three streams. A Killable parent would keep them open.
func (r *Run) CloseStreams() {
	r.stdout.file.Close()
	r.stderr.file.Close()
	r.stdin.Close()
}

// Crash kills the parent of a Killable program, whose streams close with it.
// Nobody is left to learn the program's exit status.
func (r *Run) Crash() {
	r.box.t.Helper()
	if !r.Parent.Alive() {
		r.box.t.Fatalf("only the live host of a Killable program can crash")
	}
	r.CloseStreams()
	r.Parent.Signal(syscall.SIGKILL)
	r.box.AwaitDead(r.Parent)
}

// StopReading leaves stdout unread, so that it fills up.
func (r *Run) StopReading() { r.stdout.pause(true) }

// ResumeReading undoes StopReading.
func (r *Run) ResumeReading() { r.stdout.pause(false) }

// Stdout returns all that the program has written there so far.
func (r *Run) Stdout() string {
	data, _ := r.stdout.snapshot()
	return string(data)
}

// Stderr returns all that the program has written there so far.
func (r *Run) Stderr() string {
	data, _ := r.stderr.snapshot()
	return string(data)
}

// Wait waits for the program's exit.
func (r *Run) Wait() Exit {
	r.box.t.Helper()
	select {
	case <-r.exited:
	case <-time.After(Timeout):
		r.box.t.Fatalf("gave up waiting for the exit of %v", r.Process)
	}
	return r.exit
}

// WantExit waits for the program's exit, which must have this code.
func (r *Run) WantExit(code int) {
	r.box.t.Helper()
	if exit := r.Wait(); exit != (Exit{Code: code}) {
		r.box.t.Fatalf("run %d ended with %v, want status %d", r.Process.PID, exit, code)
	}
}
