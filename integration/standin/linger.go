package main

import (
	"os"
	"os/exec"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"claude-leash/integration/standin/spec"
)

// runLinger takes one step of the escape that it is asked for; the next program takes the next.
func runLinger(linger spec.Linger, sandbox string) {
	check(os.Unsetenv(spec.LingerVar))
	switch {
	case linger.Detach:
		linger.Detach = false
		detach(linger, os.Args)
	case linger.ClearEnv:
		check(syscall.Exec(executable(), []string{"lingerer", spec.RoleLinger, spec.JSON(linger), spec.SandboxVar + "=" + sandbox}, nil))
	case linger.Title != "" && linger.Title != os.Args[0]:
		os.Args[0] = linger.Title
		check(syscall.Exec(executable(), os.Args, append(os.Environ(), spec.LingerVar+"="+spec.JSON(linger))))
	default:
		stay(linger, sandbox)
	}
}

func runLingerWithoutEnv(linger, marker string) {
	stay(decode[spec.Linger](linger), strings.TrimPrefix(marker, spec.SandboxVar+"="))
}

// detach starts the lingerer in a session of its own.
func detach(linger spec.Linger, argv []string) {
	child := &exec.Cmd{
		Path:        executable(),
		Args:        argv,
		Env:         append(os.Environ(), spec.LingerVar+"="+spec.JSON(linger)),
		SysProcAttr: &syscall.SysProcAttr{Setsid: true},
	}
	if linger.KeepOutput {
		child.Stdout, child.Stderr = os.Stdout, os.Stderr
	}
	check(child.Start())
}

func stay(linger spec.Linger, sandbox string) {
	if linger.Runs != "" {
		child := exec.Command("/bin/sh", "-c", linger.Runs)
		check(child.Start())
		go child.Wait()
	}
	if linger.IgnoreTerm {
		signal.Ignore(syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT)
	}
	announce(sandbox, linger.Name)
	// Watching the mark as well means that it cannot outlive a deleted sandbox.
	for exists(spec.MarkPath(sandbox, linger.Name)) && !exists(spec.ReleasePath(sandbox, linger.Name)) {
		time.Sleep(100 * time.Millisecond)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
