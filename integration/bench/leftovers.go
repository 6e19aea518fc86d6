//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"time"

	"claude-leash/integration/rig"
)

// leftoverWait covers the leash's two checks of the folder, the slowest of its reactions.
const leftoverWait = 15 * time.Second

// A mishap is one of the ways in which a claude is left behind. stage brings it about,
// and returns the processes that are meant to stay.
type mishap struct {
	title string
	stage func(l lab, w wrapper, mcp []string) (wanted []rig.Process)
}

var mishaps = []mishap{
	{"A  host crashes, with a background task", func(l lab, w wrapper, mcp []string) []rig.Process {
		l.chatWithTask(w, rig.Launch{Args: mcp, Killable: true}).Crash()
		return nil
	}},
	{"B  panel closes its sockets, with a task", func(l lab, w wrapper, mcp []string) []rig.Process {
		l.chatWithTask(w, rig.Launch{Args: mcp}).CloseStreams()
		return nil
	}},
	{"C  a second claude resumes the chat", func(l lab, w wrapper, mcp []string) []rig.Process {
		session := l.chat(w, rig.Launch{Args: mcp}).SessionID()
		second := l.open(w, rig.Launch{Args: []string{"--resume=" + session}})
		second.Ask(rig.Say("again"))
		return treeOf(second.Process)
	}},
	{"D  tab closes in silence (idle_timeout 5s)", func(l lab, w wrapper, mcp []string) []rig.Process {
		l.chat(w, rig.Launch{Args: mcp, Env: rig.Setting("idle_timeout", "5s")})
		return nil
	}},
	{"E  project folder is deleted", func(l lab, w wrapper, mcp []string) []rig.Process {
		l.chat(w, rig.Launch{Args: mcp})
		rig.Check(l.t, os.RemoveAll(l.Project))
		return nil
	}},
	{"F  terminal closes on a stopped claude", func(l lab, w wrapper, mcp []string) []rig.Process {
		term := l.inTerminal(w, mcp...)
		l.MCP("mcp")
		term.claude.Signal(syscall.SIGSTOP)
		rig.Eventually(l.t, "the stop", term.claude.Stopped)
		term.master.Close()
		return []rig.Process{term.leader}
	}},
}

func (l lab) chat(w wrapper, launch rig.Launch) *rig.Host {
	host := l.open(w, launch)
	host.Ask(rig.Say("hello"))
	l.MCP("mcp")
	return host
}

func (l lab) chatWithTask(w wrapper, launch rig.Launch) *rig.Host {
	host := l.chat(w, launch)
	host.Ask(rig.Background(l.Linger(rig.Linger{Name: "task"})))
	l.Child("task")
	return host
}

// measureLeftovers stages each mishap once under each wrapper, with the real claude and an MCP server that
// ignores EOF and has a detached helper. It counts what is alive after the wait, the wrapper's own
// processes included, and adds up their private memory.
func measureLeftovers(t rig.T) []fmt.Stringer {
	var report strings.Builder
	table := tabwriter.NewWriter(&report, 0, 0, 3, ' ', 0)
	fmt.Fprintf(table, "\nProcesses left after %v, real claude\t%s\n", leftoverWait, strings.Join(namesOf(supervisors), "\t"))
	for _, m := range mishaps {
		if !rig.Script(func(t rig.T) { fmt.Fprintf(table, "  %s\t%s\n", m.title, strings.Join(m.leftovers(t), "\t")) }) {
			t.Errorf("could not stage %s", m.title)
		}
	}
	table.Flush()
	return []fmt.Stringer{&report}
}

func (m mishap) leftovers(t rig.T) (cells []string) {
	var counts []func() string
	for _, w := range supervisors {
		l := newLab(t, rig.Real)
		wanted, staged := m.stage(l, w, []string{l.StubbornMCP("mcp")}), time.Now()
		counts = append(counts, func() string {
			time.Sleep(leftoverWait - time.Since(staged))
			left := slices.DeleteFunc(l.Alive(), func(p rig.Process) bool { return slices.Contains(wanted, p) })
			if len(left) == 0 {
				return "0"
			}
			return fmt.Sprintf("%d (%.0f MB)", len(left), privateMemory(left)/megabyte)
		})
	}
	for _, count := range counts {
		cells = append(cells, count())
	}
	return cells
}
