package contain

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"slices"
	"syscall"
	"testing"

	"claude-leash/internal/sys/proc"
)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

// startOrphan returns a process that has lost its parent. It ends with the test.
func startOrphan(t *testing.T, env proc.Env) proc.Info {
	t.Helper()
	parent := exec.Command(must(os.Executable()))
	parent.Env = env.With(roleVariable, "parent")
	output, writer, err := os.Pipe()
	reader, input, inputErr := os.Pipe()
	if err != nil || inputErr != nil {
		t.Fatal(err, inputErr)
	}
	t.Cleanup(func() { input.Close() })
	parent.Stdin, parent.Stdout = reader, writer
	if err := parent.Run(); err != nil {
		t.Fatal(err)
	}
	var pid int
	must(fmt.Fscanln(bufio.NewReader(output), &pid))
	return must(proc.Stat(pid))
}

const roleVariable = "CONTAIN_TEST_ROLE"

func TestMain(m *testing.M) {
	switch os.Getenv(roleVariable) {
	case "":
		os.Exit(m.Run())
	case "parent":
		child := exec.Command(os.Args[0])
		child.Env, child.Stdin, child.Stdout = proc.Env(os.Environ()).With(roleVariable, "orphan"), os.Stdin, os.Stdout
		child.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		_ = child.Start()
	case "orphan":
		fmt.Println(os.Getpid())
		_, _ = io.Copy(io.Discard, os.Stdin)
	}
}

func TestATrackerTellsItsOrphanFromAnother(t *testing.T) {
	marker := Marker(t.TempDir())
	tracker := trackOwn(must(proc.Self()), marker)
	orphans := []proc.Info{startOrphan(t, marker.AddTo(nil)), startOrphan(t, Marker("another").AddTo(nil))}
	if members := must(tracker.Members()).Members; !slices.Equal(members, orphans[:1]) {
		t.Errorf("got %+v, want the first of %+v", members, orphans)
	}
}

func BenchmarkTracker(b *testing.B) {
	self := must(proc.Self())
	b.Run("first", func(b *testing.B) {
		for b.Loop() {
			must(Track(self, func(proc.Info, proc.Env) bool { return false }).Members())
		}
	})
	b.Run("later", func(b *testing.B) {
		tracker := Track(self, func(proc.Info, proc.Env) bool { return false })
		for must(tracker.Members()); b.Loop(); {
			must(tracker.Members())
		}
	})
}
