package main

import (
	"fmt"
	"os"
	"os/exec"
	"syscall"
)

// The descriptors that the rig gives the parent role, after the child's three streams.
const (
	reportFD    = 3 // takes the child's pid, then its wait status
	lastHostEnd = 6 // 4 to 6 are the host's ends of the streams, held so that its death closes them
)

// runParent is a host process: it starts the program in its own process group, and lives until it is killed.
func runParent(argv []string) {
	for fd := reportFD; fd <= lastHostEnd; fd++ {
		syscall.CloseOnExec(fd)
	}
	report := os.NewFile(reportFD, "report")
	child := exec.Command(argv[0], argv[1:]...)
	child.Stdin, child.Stdout, child.Stderr = os.Stdin, os.Stdout, os.Stderr
	check(child.Start())
	check(os.Chdir("/"))
	for _, childEnd := range []*os.File{os.Stdin, os.Stdout, os.Stderr} {
		childEnd.Close()
	}
	fmt.Fprintln(report, child.Process.Pid)
	_ = child.Wait() // the status says it all
	fmt.Fprintln(report, uint32(child.ProcessState.Sys().(syscall.WaitStatus)))
	stayForever()
}
