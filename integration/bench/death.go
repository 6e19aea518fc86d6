//go:build linux

package main

import (
	"fmt"
	"syscall"

	"claude-leash/integration/rig"
)

// measureDeath gives the real claude one turn and a background task that obeys SIGTERM. The baseline runs from
// SIGTERM to the bare claude's own exit. The leash's time runs from SIGKILL to its host until the task,
// claude and both leash processes are dead. The inits have no figure, because they do not notice.
func measureDeath(t rig.T) []fmt.Stringer {
	l := newLab(t, rig.Real)
	wrappers := []wrapper{bare, leash}
	times := inTurns(rounds(11), []string{"bare, SIGTERM to exit", "leash, host's death to empty"}, func(i int) float64 {
		host := l.open(wrappers[i], rig.Launch{Killable: true})
		task := rig.NewSessionID()
		host.Ask(rig.Background(l.Linger(rig.Linger{Name: task})))
		l.Child(task)
		defer l.AwaitOnly()
		if wrappers[i] == bare {
			defer host.Crash()
			return timeToExit(t, []rig.Process{host.Process}, func() { host.Process.Signal(syscall.SIGTERM) })
		}
		// The host process has its own copies, which close when it dies.
		host.CloseStreams()
		return timeToExit(t, treeOf(host.Process), func() { host.Parent.Signal(syscall.SIGKILL) })
	})
	return []fmt.Stringer{figure{title: "Host's death to an empty tree, real claude", unit: "ms", series: times, relative: true, target: target{atMost: 1.5}}}
}
