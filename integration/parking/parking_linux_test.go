package parking

import (
	"fmt"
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

func TestAHundredParksLeakNothing(t *testing.T) {
	rig.SkipIfQuick(t, "takes many rounds")
	t.Parallel()
	type holdings struct {
		descriptors, goroutines int
		memory                  int64
	}
	// A goroutine that has leaked waits. One that runs, or collects garbage, is about to end.
	passing := regexp.MustCompile(`\[(running|runnable)|FreeOSMemory`)
	after := func(cycles int) holdings {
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
		// A descriptor that is about to be closed is missing from one of several counts.
		for range 5 {
			held.memory = box.AwaitState(host.Process, "parked").MemoryBytes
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
	first, last := after(1), after(100)
	t.Logf("after 1 wake %+v, after 100 %+v", first, last)
	// The runtime's own threads and spans settle within the allowance. A relay buffer for each wake would be 6 MB.
	const allowance = 1 << 20
	if first.goroutines == 0 || last.goroutines > first.goroutines || last.descriptors > first.descriptors || last.memory > first.memory+allowance {
		t.Errorf("the leash grows")
	}
}
