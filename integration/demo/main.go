// Command demo crashes a host twice, without the leash and with it, and prints what is left each time.
package main

import (
	"fmt"
	"os"
	"slices"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// settleTime is how long the processes get to go away. The leash needs about a second for the stubborn one.
const settleTime = 3 * time.Second

func main() {
	fmt.Println("A stand-in claude starts an MCP server and some stubborn children. Then its host is killed.")
	var script script
	defer script.cleanUp()
	crashHost(&script, "Without the leash", true)
	if left := crashHost(&script, "With the leash", false); left > 0 {
		script.Fatalf("the leash left %d processes behind", left)
	}
}

// crashHost returns how many processes outlive the host.
func crashHost(t rig.T, title string, bare bool) int {
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{Bare: bare, Killable: true, Args: []string{box.StubbornMCP("mcp")}})
	host.Ask(rig.Together(
		rig.Background("exec "+box.Linger(rig.Linger{Name: "task", IgnoreTerm: true})),
		rig.SpawnFrom(spec.FromMCP, box.Linger(rig.Linger{Name: "daemon", Detach: true})),
	))
	server, helper := box.MCP("mcp")
	roles := map[rig.Process]string{
		host.Claude():       "claude",
		server:              "MCP server that ignores EOF",
		helper:              "its helper, under setsid",
		box.Child("task"):   "background task that ignores SIGTERM",
		box.Child("daemon"): "daemon that a server has detached",
	}

	host.Crash()
	left := box.Alive()
	for crashed := time.Now(); len(left) > 0 && time.Since(crashed) < settleTime; left = box.Alive() {
		time.Sleep(20 * time.Millisecond)
	}
	slices.SortFunc(left, func(a, b rig.Process) int { return a.PID - b.PID })
	fmt.Printf("\n%s: %d processes left\n", title, len(left))
	for _, p := range left {
		role, known := roles[p]
		if !known {
			role = p.String()
		}
		fmt.Printf("  pid %-8d %3d MB  %s\n", p.PID, p.Resident()>>20, role)
	}
	return len(left)
}

// script lets a program stand where the rig expects a test.
type script struct {
	cleanups []func()
	failed   bool
}

func (s *script) Helper()                         {}
func (s *script) Cleanup(cleanup func())          { s.cleanups = append(s.cleanups, cleanup) }
func (s *script) Failed() bool                    { return s.failed }
func (s *script) Logf(format string, args ...any) { fmt.Fprintf(os.Stderr, format+"\n", args...) }

func (s *script) Errorf(format string, args ...any) {
	s.failed = true
	s.Logf(format, args...)
}

func (s *script) Fatalf(format string, args ...any) {
	s.Errorf(format, args...)
	s.cleanUp()
}

// cleanUp kills what the demo started, and exits.
func (s *script) cleanUp() {
	for _, cleanup := range slices.Backward(s.cleanups) {
		cleanup()
	}
	rig.RemoveBuilds()
	if s.failed {
		os.Exit(1)
	}
}
