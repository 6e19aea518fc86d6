package ipc

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"syscall"

	"claude-leash/internal/claude"
	"claude-leash/internal/sys/proc"
)

// Program is what to run as claude.
type Program struct {
	Path string
	// Trail is the value of claude.TriedVariable for it.
	Trail string
	Argv  []string
}

// StartGuardian runs this binary again, in a process group of its own, to supervise program.
func StartGuardian(program Program) (pid int, conn *Conn, err error) {
	executable, err := proc.Executable()
	if err != nil {
		return 0, nil, err
	}
	// The guardian's end keeps its number, so that it displaces no descriptor that claude is to inherit.
	ends, err := syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	if err != nil {
		return 0, nil, err
	}
	defer syscall.Close(ends[1])
	syscall.CloseOnExec(ends[0])
	argv := slices.Concat([]string{claude.GuardianName, claude.GuardianFlag, strconv.Itoa(ends[1]), strconv.Itoa(os.Getpid()), program.Trail, program.Path}, program.Argv)
	pid, err = syscall.ForkExec(executable, argv, &syscall.ProcAttr{
		Env: os.Environ(), Files: []uintptr{0, 1, 2}, Sys: &syscall.SysProcAttr{Setpgid: true},
	})
	return pid, &Conn{fd: ends[0]}, err
}

// ErrNoFront means that the front was killed before anything had started.
var ErrNoFront = errors.New("the front is gone")

// Accept is the guardian's side of [StartGuardian], and takes its arguments.
func Accept(args []string) (front proc.Info, conn *Conn, program Program, err error) {
	parent := os.Getppid()
	if len(args) < 5 || args[1] != strconv.Itoa(parent) {
		return front, nil, program, ErrNoFront
	}
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return front, nil, program, err
	}
	syscall.CloseOnExec(fd)
	front, err = proc.Stat(parent)
	if os.Getppid() != parent {
		err = ErrNoFront
	}
	return front, &Conn{fd: fd}, Program{Trail: args[2], Path: args[3], Argv: args[4:]}, err
}
