package main

import (
	"encoding/json"
	"strings"
	"sync/atomic"

	"github.com/tidwall/gjson"

	"claude-leash/integration/process"
	"claude-leash/integration/standin/spec"
)

// A server is one start of a stdio MCP server.
type server struct {
	name    string
	config  gjson.Result
	process process.Process
	used    atomic.Bool
}

func (c *claude) startMCPServers() {
	for _, config := range c.args.flags["--mcp-config"] {
		for name, entry := range gjson.Get(config, "mcpServers").Map() {
			if entry.Get("command").Str != "" {
				c.startServer(name, entry)
			}
		}
	}
}

func (c *claude) startServer(name string, config gjson.Result) *server {
	child := c.command(spec.FromMCP, config.Get("command").Str, decode[[]string](config.Get("args").Raw)...)
	_, err := child.StdinPipe()
	check(err)
	c.startOwned(child)
	info, _ := process.Find(child.Process.Pid) // one that has ended already is as good as dead
	started := &server{name: name, config: config, process: info.Process}
	c.mu.Lock()
	c.servers[name] = started
	c.mu.Unlock()
	go func() {
		_ = child.Wait() // how it ended makes no difference
		if started.used.Load() {
			note(spec.Event{Kind: spec.LostServer, Args: []string{name}})
		}
	}()
	return started
}

// callServer starts the tool's server again if it has ended, as the real claude does. It reports whether there is one.
func (c *claude) callServer(tool string) bool {
	name, _, _ := strings.Cut(strings.TrimPrefix(tool, "mcp__"), "__")
	c.mu.Lock()
	called := c.servers[name]
	c.mu.Unlock()
	if called == nil || !c.quirks.ListsServers {
		return false
	}
	if !called.process.Alive() {
		called = c.startServer(name, called.config)
	}
	called.used.Store(true)
	note(spec.Event{Kind: spec.CalledServer, Args: []string{name}})
	return true
}

// serverStatus needs mu.
func (c *claude) serverStatus() []spec.Object {
	listed := []spec.Object{}
	for name, one := range c.servers {
		if c.quirks.ListsServers {
			listed = append(listed, spec.Object{"name": name, "status": "connected", "config": json.RawMessage(one.config.Raw)})
		}
	}
	return listed
}
