package rig

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"claude-leash/integration/process"
	"claude-leash/integration/standin/spec"
)

// MCPConfig returns the argument that gives claude these servers.
func MCPConfig(servers Object) string {
	return "--mcp-config=" + spec.JSON(Object{"mcpServers": servers})
}

// Server returns a stdio server's entry for an mcpServers object.
func Server(argv ...string) Object { return Object{"command": argv[0], "args": argv[1:]} }

// CounterArgv is the command line of integration/real/server.py, which describes its quirks. Its tool is mcp__NAME__count.
func (s *Sandbox) CounterArgv(name string, quirks ...string) []string {
	s.t.Helper()
	Tool(s.t, "python3")
	return append([]string{"python3", filepath.Join(ModuleRoot(s.t), "integration", "real", "server.py"), name}, quirks...)
}

// Counter waits until that Python server is alive.
func (s *Sandbox) Counter(name string) Process {
	s.t.Helper()
	var info process.Info
	Eventually(s.t, "the server "+name, func() bool {
		pid, err := strconv.Atoi(strings.TrimSpace(readOrEmpty(s.Path("marks", name+".pid"))))
		info, _ = process.Find(pid)
		return err == nil && info.PID == pid && info.Alive()
	})
	return info.Process
}

// PublicServers returns the three pinned public servers, each through npx. It links them into the
// default project, where npx finds them without a registry.
func (s *Sandbox) PublicServers() Object {
	s.t.Helper()
	modules := filepath.Join(ModuleRoot(s.t), "integration", "real", "node_modules")
	if err := os.Symlink(modules, filepath.Join(s.Project, "node_modules")); !os.IsExist(err) {
		Check(s.t, err)
	}
	npx := Tool(s.t, "npx")
	s.Env = s.Env.With(Env{"npm_config_offline": "true", "npm_config_update_notifier": "false", "PATH": s.Env["PATH"] + ":" + filepath.Dir(npx)})
	// Three of these can take longer than claude's own limit while other tests have the cores.
	s.Env["MCP_TIMEOUT"] = strconv.FormatInt(Timeout.Milliseconds(), 10)
	return Object{
		"everything": Server("npx", "-y", "@modelcontextprotocol/server-everything"),
		"files":      Server("npx", "-y", "@modelcontextprotocol/server-filesystem", s.Project),
		"thinking":   Server("npx", "-y", "@modelcontextprotocol/server-sequential-thinking"),
	}
}

// AwaitServers waits until claude has connected to all of its servers.
func (h *Host) AwaitServers() {
	h.box.t.Helper()
	Eventually(h.box.t, "the MCP servers", func() bool {
		var states []string
		for _, state := range h.Call("mcp_status", nil).Get("response.response.mcpServers.#.status").Array() {
			states = append(states, state.Str)
		}
		if slices.Contains(states, "failed") {
			h.box.t.Fatalf("a server has failed: %s", h.Call("mcp_status", nil))
		}
		return !slices.Contains(states, "pending")
	})
}
