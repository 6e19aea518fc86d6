//go:build linux

package main

import (
	"io"
	"os"
	"slices"

	"github.com/creack/pty"

	"claude-leash/integration/rig"
)

// A terminal has a session leader that outlives a hang-up and tells nobody of it.
type terminal struct {
	master              *os.File
	leader, job, claude rig.Process
}

// inTerminal runs claude's interactive UI, and returns when that is idle.
func (l lab) inTerminal(w wrapper, args ...string) terminal {
	defer l.TakeStartSlot()()
	shell := []string{rig.Tool(l.t, "sh"), "-c", `trap : HUP; "$@"; :`, "sh"}
	cmd := l.Command(rig.Program{Argv: slices.Concat(shell, l.wrap(w, l.Claude), args)})
	blocking, err := pty.StartWithSize(cmd, &pty.Winsize{Rows: 40, Cols: 120})
	rig.Check(l.t, err)
	go cmd.Wait()
	term := terminal{master: rig.Closable(l.t, blocking), leader: l.Track(cmd.Process.Pid)}
	l.t.Cleanup(func() { term.master.Close() })
	go io.Copy(io.Discard, term.master)
	term.claude = l.awaitIdleClaude(term.leader)
	term.job = treeOf(term.leader)[1]
	return term
}

func (l lab) awaitIdleClaude(above rig.Process) (claude rig.Process) {
	rig.Eventually(l.t, "an idle claude below "+above.String(), func() bool {
		tree := treeOf(above)
		for _, entry := range l.Registry() {
			if claude = l.Track(entry.PID); entry.Status == "idle" && slices.Contains(tree, claude) {
				return true
			}
		}
		return false
	})
	return claude
}
