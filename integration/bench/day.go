//go:build linux

package main

import (
	"fmt"
	"os"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

const (
	// dayTimeout stands for the half hour after which a quiet session parks, and the five minutes after which it is trimmed.
	// It is longer than any server's start.
	dayTimeout = 35 * time.Second
	// restTime lets claude and the servers hand back what they needed for their start and their turns.
	restTime = 2 * time.Minute

	leashParking wrapper = "leash, park_terminals"
)

// measureDay opens the sessions of a working day on the real claude, each with three public MCP servers through npx,
// and leaves them alone. It adds up the Pss of all their processes, so a page that they share counts once. The hosts
// are not counted. One day ends before the next begins, for they would share claude's pages.
func measureDay(t rig.T) []fmt.Stringer {
	chats, chatsPrivate := days(t, []wrapper{bare, leash}, lab.chats)
	panes, _ := days(t, []wrapper{bare, leash, leashParking}, lab.panes)
	return []fmt.Stringer{
		figure{title: "Memory of ten quiet editor chats (Pss)", unit: "MB", series: chats, relative: true, target: target{atMost: 0.2}},
		figure{title: "The same, private memory only", unit: "MB", series: chatsPrivate, relative: true},
		figure{title: "Memory of three quiet terminals (Pss)", unit: "MB", series: panes, relative: true},
	}
}

func days(t rig.T, wrappers []wrapper, open func(lab, wrapper) []rig.Process) (proportional, private []series) {
	for _, w := range wrappers {
		var processes []rig.Process
		if !rig.Script(func(t rig.T) {
			l := newLab(t, rig.Real)
			l.Set("idle_timeout", dayTimeout.String())
			roots := open(l, w)
			time.Sleep(time.Duration(float64(restTime) * *effort))
			for _, root := range roots {
				processes = append(processes, treeOf(root)...)
			}
			proportional = append(proportional, series{string(w), []float64{proportionalMemory(processes) / megabyte}})
			private = append(private, series{string(w), []float64{privateMemory(processes) / megabyte}})
		}) {
			t.Fatalf("no figure for the day of %s", w)
		}
	}
	return proportional, private
}

// sessionHooks keeps a session from parking.
var sessionHooks = "--settings=" + spec.JSON(rig.Object{"hooks": rig.Object{
	"SessionStart": []rig.Object{{"hooks": []rig.Object{{"type": "command", "command": "echo the state of the project"}}}},
	"SessionEnd":   []rig.Object{{"hooks": []rig.Object{{"type": "command", "command": "true"}}}},
}})

// The processes of a quiet leashed run.
const (
	whenParked  = 2
	whenTrimmed = whenParked + 1
	// withOneServer has npm, its shell and the server.
	withOneServer = whenTrimmed + 3
)

var dayChats = []struct {
	count  int
	args   []string
	prompt rig.Prompt
	// left is how many processes the leash leaves at most.
	left int
}{
	{2, nil, "", whenParked},
	{3, nil, rig.Bash("true"), whenParked},
	{3, []string{sessionHooks}, rig.Bash("true"), whenTrimmed},
	{1, nil, rig.UseTool("CronCreate", rig.Object{"cron": "0 0 1 " + fmt.Sprint(int(time.Now().AddDate(0, 6, 0).Month())) + " *", "prompt": "report"}), whenTrimmed},
	{1, nil, rig.UseTool("mcp__everything__echo", rig.Object{"message": "hello"}), withOneServer},
}

func (l lab) chats(w wrapper) (roots []rig.Process) {
	servers := rig.MCPConfig(l.PublicServers())
	var left []int
	for _, kind := range dayChats {
		for range kind.count {
			host := l.open(w, rig.Launch{Args: append([]string{servers}, kind.args...)})
			host.AwaitServers()
			if kind.prompt != "" {
				host.Ask(kind.prompt)
			}
			roots, left = append(roots, host.Process), append(left, kind.left)
		}
	}
	for i, root := range roots {
		if w == leash {
			awaitProcesses(l.t, root, left[i])
		}
	}
	return roots
}

func awaitProcesses(t rig.T, front rig.Process, atMost int) {
	rig.Eventually(t, fmt.Sprintf("%v to have at most %d processes", front, atMost), func() bool { return len(treeOf(front)) <= atMost })
}

// panes are three terminals, of which the last has had no prompt.
func (l lab) panes(w wrapper) (roots []rig.Process) {
	servers, parks := rig.MCPConfig(l.PublicServers()), w == leashParking
	if parks {
		l.Set("park_terminals", "true")
		w = leash
	}
	for _, name := range []string{"first", "second", "blank"} {
		terminal := l.OpenTerminal(rig.Program{Argv: l.wrap(w, l.Claude, "--permission-mode=default", servers)})
		terminal.Await("❯")
		l.awaitIdleClaude(terminal.Process)
		if name != "blank" {
			terminal.Paste(string(rig.Bash("echo > " + rig.Quote(l.Path(name)))))
			terminal.Await("TOOL|Pasted")
			terminal.Type(rig.Enter)
			rig.Eventually(l.t, "the turn in "+name, func() bool { _, err := os.Stat(l.Path(name)); return err == nil })
		}
		roots = append(roots, terminal.Process)
	}
	for _, front := range roots {
		if parks {
			awaitParked(l.t, front)
		}
	}
	return roots
}
