package parking

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func descriptorsOf(t *testing.T, processes ...rig.Process) (count int) {
	t.Helper()
	for _, p := range processes {
		open, err := os.ReadDir(fmt.Sprintf("/proc/%d/fd", p.PID))
		rig.Check(t, err)
		count += len(open)
	}
	return count
}

func anonymousMemoryOf(t *testing.T, processes ...rig.Process) (bytes int64) {
	t.Helper()
	for _, p := range processes {
		status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", p.PID))
		rig.Check(t, err)
		_, field, _ := strings.Cut(string(status), "RssAnon:")
		var kibibytes int64
		_, err = fmt.Sscan(field, &kibibytes)
		rig.Check(t, err)
		bytes += kibibytes << 10
	}
	return bytes
}

func TestAHundredParksLeakNothing(t *testing.T) {
	rig.SkipIfQuick(t, "takes many rounds")
	t.Parallel()
	type holdings struct {
		descriptors, goroutines int
		memory                  int64
	}
	// A goroutine that has leaked waits. One that runs, or collects garbage, is about to end.
	passing := regexp.MustCompile(`\[(running|runnable)|FreeOSMemory`)
	after := func(cycles int, maxMemory int64) holdings {
		box := steps.ParkingBox(t, rig.StandIn)
		box.Leash = rig.StaticLeash(t)
		box.Set("idle_timeout", "10ms")
		gate := box.API.NewGate()
		host := box.Open(steps.WithMCP(box, rig.Launch{Env: rig.Env{"GOTRACEBACK": "all"}}), gate.Prompt)
		guardian := host.Guardian()
		gate.Release()
		host.Result()
		for cycle := range cycles {
			steps.AwaitParked(t, box)
			host.Prompt("again")
			host.Call("set_color", rig.Object{"color": fmt.Sprint(cycle)})
			host.Result()
		}
		steps.AwaitParked(t, box)
		held := holdings{descriptors: descriptorsOf(t, host.Process, guardian)}
		// The leash frees its garbage once it is left alone, so ps must not ask it.
		rig.Eventually(t, fmt.Sprintf("the leash to hold at most %d bytes", maxMemory), func() bool {
			held.memory = anonymousMemoryOf(t, host.Process, guardian)
			return held.memory <= maxMemory
		})
		// A descriptor that is about to be closed is missing from one of several counts.
		for range 5 {
			box.AwaitState(host.Process, "parked")
			held.descriptors = min(held.descriptors, descriptorsOf(t, host.Process, guardian))
		}
		// The runtime answers this signal with the stack of each goroutine.
		guardian.Signal(syscall.SIGABRT)
		host.Wait()
		for stack := range strings.SplitSeq(host.Stderr(), "\n\n") {
			if strings.Contains(stack, "created by claude-leash/") && !passing.MatchString(stack) {
				held.goroutines++
			}
		}
		return held
	}
	// The runtime's own threads and spans settle at about half the allowance. A relay buffer for each wake would be 6 MB.
	const allowance = 2500 << 10
	first := after(1, math.MaxInt64)
	last := after(100, first.memory+allowance)
	t.Logf("after 1 wake %+v, after 100 %+v", first, last)
	if first.goroutines == 0 || last.goroutines > first.goroutines || last.descriptors > first.descriptors {
		t.Errorf("the leash grows")
	}
}
