// Package trim ends the unused MCP servers of one claude, and remembers what it did.
package trim

import (
	"slices"
	"strings"
	"sync"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/claude"
	"claude-leash/internal/claude/children"
	"claude-leash/internal/claude/cmdline"
	"claude-leash/internal/claude/session"
	"claude-leash/internal/control"
	"claude-leash/internal/proctree"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/lifecycle/ownership"
)

// oldestTested is the oldest claude on which the tests show that an ended server comes back.
var oldestTested = claude.Version{2, 1, 328}

// readTimeout keeps files on a dead mount from holding up the host's messages.
const readTimeout = time.Second

// Trimmer belongs to one claude. Its methods can be called from any goroutine.
type Trimmer struct {
	Tree    *proctree.Tree
	Folder  state.Folder
	Options cmdline.Options

	mu      sync.Mutex
	version claude.Version
	// servers and reports are as of the last trim, in the same order.
	servers []ownership.Server
	reports []control.MCPServer
}

// Outcome is what one trim did.
type Outcome struct {
	// Servers has those that it ended, and those that stayed.
	Servers []control.MCPServer
	Freed   control.Freed
	// Again is true if a trim in a second may end more, and Busy if a later one may.
	Again, Busy bool
	// Records is empty if nothing has changed since the last trim.
	Records []state.Record
}

// Ended names the servers that are gone.
func (o Outcome) Ended() (names []string) {
	for _, server := range o.Servers {
		if server.Trimmed {
			names = append(names, server.Name)
		}
	}
	return names
}

// Trim can block for some seconds. The last of claudes is the real one. proceed is as for [proctree.Tree.Trim].
func (t *Trimmer) Trim(known session.State, claudes []proc.ID, demand lifecycle.Demand, proceed func() bool) Outcome {
	servers, read := bounded.Call(readTimeout, func() []ownership.Server { return t.serversOf(known, claudes[len(claudes)-1]) })
	if !read || len(servers) == 0 {
		return Outcome{}
	}
	trims := t.Tree.Trim(claudes, servers, proceed)
	if trims == nil {
		return Outcome{Again: true}
	}
	return t.note(known.Version, servers, trims, demand)
}

func (t *Trimmer) serversOf(known session.State, claude proc.ID) []ownership.Server {
	args, env, _, _ := proc.Image(claude.PID)
	folder, _ := proc.WorkingDir(claude.PID)
	servers := children.ReportedServers(known.Servers, args, env, folder.Path)
	untested, distrusted := !known.Version.AtLeast(oldestTested), t.Folder.TrimsFail(known.Version)
	for i := range servers {
		server := &servers[i]
		server.Trimmed = t.earlier(server.Name).Trimmed
		switch {
		case untested:
			server.Keep = ownership.StayUntested
		case known.Used(session.Server{Name: server.Name}):
			server.Keep = ownership.StayUsed
		case t.isChannel(server.Name):
			server.Keep = ownership.StayChannel
		case server.Trimmed:
			server.Keep = ownership.StayRestarted
		case distrusted:
			server.Keep = ownership.StayDistrusted
		}
	}
	return servers
}

// isChannel reads entries such as server:NAME, and plugin:NAME@MARKETPLACE for all of a plugin's servers.
func (t *Trimmer) isChannel(server string) bool {
	entries := strings.Join(t.Options.Values("--channels", "--dangerously-load-development-channels"), ",")
	return slices.ContainsFunc(strings.Split(entries, ","), func(entry string) bool {
		plugin, _, _ := strings.Cut(entry, "@")
		return strings.TrimPrefix(entry, "server:") == server || strings.HasPrefix(server, plugin+":")
	})
}

func (t *Trimmer) earlier(name string) control.MCPServer {
	t.mu.Lock()
	defer t.mu.Unlock()
	if at := slices.IndexFunc(t.reports, func(report control.MCPServer) bool { return report.Name == name }); at >= 0 {
		return t.reports[at]
	}
	return control.MCPServer{}
}

func (t *Trimmer) note(version claude.Version, servers []ownership.Server, trims []proctree.ServerTrim, demand lifecycle.Demand) (outcome Outcome) {
	reports, changed := make([]control.MCPServer, len(trims)), false
	for i, trim := range trims {
		earlier := t.earlier(trim.Name)
		report := control.MCPServer{Name: trim.Name, Trimmed: trim.Stay == "", Why: trim.Stay, Processes: trim.Processes, Memory: trim.Memory}
		if reports[i] = report; earlier.Trimmed {
			reports[i] = earlier
		}
		if trim.Stay == ownership.StayEnded {
			continue
		}
		outcome.Servers, outcome.Freed = append(outcome.Servers, report), outcome.Freed.Plus(control.FreedBy(trim.Result))
		outcome.Again = outcome.Again || trim.Stay == ownership.StayStarting
		outcome.Busy = outcome.Busy || trim.Stay == ownership.StayBusy || trim.Stay == ownership.StayLookalike
		changed = changed || !earlier.Trimmed && report != earlier && trim.Stay != ownership.StayStarting
		outcome.Records = append(outcome.Records, state.Records(trim.Result)...)
		outcome.Records = append(outcome.Records, state.Record{
			Event: state.EventServer, Server: trim.Name, Why: string(trim.Stay), Processes: trim.Processes, Memory: trim.Memory,
		})
	}
	outcome.Records = append(outcome.Records, state.Record{Event: state.EventTrim, Processes: outcome.Freed.Processes, Memory: outcome.Freed.Memory, Demand: demand})
	if !changed {
		outcome.Records = nil
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.version, t.servers, t.reports = version, servers, reports
	return outcome
}

// Report tells of each server as of the last trim. members is a fresh scan, which shows those that have started again.
func (t *Trimmer) Report(members []proctree.Member) []control.MCPServer {
	t.mu.Lock()
	servers, reports := t.servers, slices.Clone(t.reports)
	t.mu.Unlock()
	for i, pid := range proctree.FindServers(members, servers) {
		if pid != 0 && reports[i].Trimmed {
			reports[i] = control.MCPServer{Name: reports[i].Name, Why: ownership.StayRestarted}
		}
		reports[i].PID = pid
	}
	return reports
}

// NoteLost stops all trims on this version of claude, and returns the record of that. It can block.
func (t *Trimmer) NoteLost(server string) state.Record {
	t.mu.Lock()
	version := t.version
	t.mu.Unlock()
	// Without a state folder only this run could know, and its other servers have been trimmed already.
	_ = t.Folder.NoteTrimsFail(version)
	return state.Record{Event: state.EventServerLost, Server: server, Version: version.String()}
}
