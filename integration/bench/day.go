//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"claude-leash/integration/rig"
)

// dayTimeout stands for the half hour after which a quiet session parks.
const dayTimeout = "5s"

// measureDay opens the ten sessions of a working day on the real claude, each with an MCP server, and leaves them
// alone. It adds up the Pss of all their processes, so a page that they share counts once. The hosts are not counted.
// The bare day ends before the leashed one begins, for the two would share claude's pages.
func measureDay(t rig.T) []fmt.Stringer {
	all := []series{{name: string(bare)}, {name: string(leash)}}
	for range rounds(1) {
		for i, w := range []wrapper{bare, leash} {
			if !rig.Script(func(t rig.T) { all[i].samples = append(all[i].samples, quietDay(t, w)/megabyte) }) {
				t.Fatalf("no figure for the %s day", w)
			}
		}
	}
	return []fmt.Stringer{figure{title: "Memory of a working day's ten quiet sessions (Pss)", unit: "MB", series: all, relative: true}}
}

func quietDay(t rig.T, w wrapper) (bytes float64) {
	l := newLab(t, rig.Real)
	l.Set("idle_timeout", dayTimeout)
	l.Set("park_terminals", "true")
	roots := slices.Concat(l.panels(w), l.sdkChats(w), l.adapterChats(w), l.panes(w))
	if len(roots) != 10 {
		t.Fatalf("the day has %d sessions", len(roots))
	}
	if w == leash {
		for _, front := range roots {
			awaitParked(t, front)
		}
	}
	time.Sleep(idleSettling)
	var processes []rig.Process
	for _, root := range roots {
		processes = append(processes, treeOf(root)...)
	}
	// A bare claude's MCP server detaches its helper from the tree.
	for _, name := range dayServers {
		if w == bare {
			_, helper := l.MCP(name)
			processes = append(processes, helper)
		}
	}
	return proportionalMemory(processes)
}

var dayServers = []string{"chat", "plan", "blank", "sdk1", "sdk2", "zed1", "zed2", "pane1", "pane2", "pane3"}

// panels are three tabs of the editor extension: a chat, a chat in plan mode, and a tab that was never used.
func (l lab) panels(w wrapper) (roots []rig.Process) {
	for _, name := range dayServers[:3] {
		host := l.open(w, rig.Launch{Args: []string{l.StubbornMCP(name)}})
		if name != "blank" {
			host.Ask(rig.Bash("true"))
		}
		if name == "plan" {
			host.Call("set_permission_mode", rig.Object{"mode": "plan"})
		}
		roots = append(roots, host.Process)
	}
	return roots
}

func (l lab) sdkChats(w wrapper) (roots []rig.Process) {
	for _, name := range dayServers[3:5] {
		sdk := l.StartSDK(rig.SDKLaunch{Bare: w == bare, Options: rig.Object{"mcpServers": rig.Object{name: l.StubbornMCPServer(name)}}})
		sdk.Ask(rig.Say("hello"))
		roots = append(roots, treeOf(sdk.Process)[1])
	}
	return roots
}

// adapterChats are two chats of Zed or JetBrains.
func (l lab) adapterChats(w wrapper) (roots []rig.Process) {
	if leashPath := l.Leash; w == bare {
		l.Leash = l.Claude
		defer func() { l.Leash = leashPath }()
	}
	adapter := l.StartACP()
	for _, name := range dayServers[5:7] {
		adapter.Ask(adapter.NewChat(name), rig.Say("hello"))
	}
	// The adapter also runs a claude now and then for a purpose of its own.
	rig.Eventually(l.t, "one claude for each chat", func() bool {
		roots = slices.DeleteFunc(treeOf(adapter.Process), func(p rig.Process) bool {
			info, _ := p.Inspect()
			return info.Parent != adapter.Process.PID
		})
		return len(roots) == 2
	})
	return roots
}

// panes are three terminals, of which the last has had no prompt.
func (l lab) panes(w wrapper) (roots []rig.Process) {
	for _, name := range dayServers[7:] {
		started := l.TakeStartSlot()
		terminal := l.OpenTerminal(rig.Program{Argv: l.wrap(w, l.Claude, "--permission-mode=default", l.StubbornMCP(name))})
		terminal.Await("❯")
		l.awaitIdleClaude(terminal.Process)
		if started(); name != "pane3" {
			terminal.Paste(string(rig.Bash("echo > " + rig.Quote(l.Path(name)))))
			terminal.Await("TOOL|Pasted")
			terminal.Type(rig.Enter)
			rig.Eventually(l.t, "the turn in "+name, func() bool { _, err := os.Stat(l.Path(name)); return err == nil })
		}
		roots = append(roots, terminal.Process)
	}
	return roots
}
