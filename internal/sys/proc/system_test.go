package proc

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"
)

// These tests put each system call to the kernel that they run on, with the test binary as its own child.

const roleVariable = "PROC_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "raise":
		// The Go runtime would swallow this one.
		Raise(syscall.SIGUSR1)
	case "wait":
		fmt.Println(os.Getpid())
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// ends are two connected descriptors, of which the far one is written to.
type ends struct{ near, far *os.File }

func pipeEnds() ends {
	near, far, err := os.Pipe()
	return must(ends{near, far}, err)
}

func socketEnds() ends {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0))
	syscall.CloseOnExec(fds[0])
	syscall.CloseOnExec(fds[1])
	return ends{os.NewFile(uintptr(fds[0]), "near"), os.NewFile(uintptr(fds[1]), "far")}
}

// start returns the process that has announced itself on output. It ends with the test.
func start(t *testing.T, role, folder string, output ends, env ...string) (*exec.Cmd, Info) {
	t.Helper()
	input := pipeEnds()
	defer input.near.Close()
	child := exec.Command(must(os.Executable()), "", "two words")
	child.Env, child.Dir, child.Stdin, child.Stdout = append(env, roleVariable+"="+role), folder, input.near, output.far
	check(t, child.Start())
	t.Cleanup(func() {
		input.far.Close()
		_ = child.Wait()
	})
	var pid int
	must(fmt.Fscanln(bufio.NewReader(output.near), &pid))
	return child, must(Stat(pid))
}

func within(t *testing.T, what string, wait func()) {
	t.Helper()
	done := make(chan struct{})
	go func() { wait(); close(done) }()
	select {
	case <-done:
	case <-time.After(time.Minute):
		t.Fatal("timed out waiting for " + what)
	}
}

func TestReadingAProcess(t *testing.T) {
	child, info := start(t, "wait", "", pipeEnds(), "A=b c")
	self := must(Self())
	if info.Parent != self.PID || info.Group != syscall.Getpgrp() || info.Session != self.Session || info.Start < self.Start || info.Zombie {
		t.Errorf("child %+v of %+v", info, self)
	}
	if args, env, steady, err := Image(info.PID); !slices.Equal(args, child.Args) || env.Get("A") != "b c" || !steady {
		t.Errorf("image %q, %q, %v, %v", args, env, steady, err)
	}
	if !slices.Contains(must(Table()), info) || !slices.Contains(Descendants(self), info) || Ancestors(info.PID)[0].ID != self.ID {
		t.Error("it is missing from the table or the tree")
	}
	if memory := Memory(info.PID); memory < 100<<10 || memory > 1<<30 || !Mine(info.PID) || ServiceOf(info.PID) != ServiceOf(self.PID) {
		t.Errorf("memory %d, mine %v, service %q", memory, Mine(info.PID), ServiceOf(info.PID))
	}
	if Childless() {
		t.Error("this process counts as Childless")
	}
}

func TestSignallingAProcess(t *testing.T) {
	_, info := start(t, "wait", "", pipeEnds())
	if err := (ID{info.PID, info.Start - 1}).Signal(syscall.SIGKILL); !errors.Is(err, ErrGone) {
		t.Errorf("signalling an earlier process with its pid: %v", err)
	}
	for _, sig := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGCONT} {
		check(t, info.Signal(sig))
		var status syscall.WaitStatus
		must(syscall.Wait4(info.PID, &status, syscall.WUNTRACED|syscall.WCONTINUED, nil))
		if got := StopSignal(status); (got == syscall.SIGSTOP) != (sig == syscall.SIGSTOP) || got != syscall.SIGSTOP && got != 0 {
			t.Errorf("after %v the stop signal is %d", sig, got)
		}
	}
	go info.Signal(syscall.SIGKILL)
	within(t, "the exit", info.AwaitExit)
	within(t, "the zombie", func() {
		for info.Alive() {
			time.Sleep(time.Millisecond)
		}
	})
}

func TestRaiseKillsWithASignalThatGoWouldSwallow(t *testing.T) {
	child := exec.Command(must(os.Executable()))
	child.Env = []string{roleVariable + "=raise"}
	err := child.Run()
	if child.ProcessState.Sys().(syscall.WaitStatus).Signal() != syscall.SIGUSR1 {
		t.Errorf("it ended with %v", err)
	}
}

func TestOnlyAFullCloseIsTheLossOfAReader(t *testing.T) {
	for name, output := range map[string]ends{"pipe": pipeEnds(), "socket": socketEnds()} {
		_, info := start(t, "wait", "", output)
		_ = syscall.Shutdown(int(output.near.Fd()), syscall.SHUT_WR)
		if !Piped(info.PID, 1) || Piped(info.PID, 2) || OutputOf(info.PID) != OutputUnproven {
			t.Errorf("%s: misjudged while it has a reader", name)
		}
		output.near.Close()
		within(t, "the hang-up", func() {
			if !AwaitHangup(int(output.far.Fd())) || OutputOf(info.PID) != OutputNoReader {
				t.Errorf("%s: misjudged without a reader", name)
			}
		})
		output.far.Close()
	}
}

func TestAMovedFolderIsNotADeletedOne(t *testing.T) {
	root := must(filepath.EvalSymlinks(t.TempDir()))
	first, second := filepath.Join(root, "first"), filepath.Join(root, "second (deleted)")
	check(t, os.Mkdir(first, 0o700))
	_, info := start(t, "wait", first, pipeEnds())
	before := must(WorkingDir(info.PID))
	if before.Path != first || before.Deleted || !before.Reachable() {
		t.Errorf("at first: %+v", before)
	}
	check(t, os.Rename(first, second))
	if moved := must(WorkingDir(info.PID)); moved.Deleted || moved.Inode != before.Inode || before.Reachable() {
		t.Errorf("moved: %+v", moved)
	}
	check(t, os.Remove(second))
	if deleted, err := WorkingDir(info.PID); !deleted.Deleted {
		t.Errorf("deleted: %+v, %v", deleted, err)
	}
}

func TestAWriteToAWatchedFileIsReported(t *testing.T) {
	path, changes := filepath.Join(t.TempDir(), "entry"), make(chan struct{}, 8)
	check(t, os.WriteFile(path, nil, 0o600))
	check(t, WatchFile(t.Context(), path, func() { changes <- struct{}{} }))
	check(t, os.WriteFile(path, []byte("new"), 0o600))
	within(t, "the change", func() { <-changes })
}
