package rig

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"

	"claude-leash/integration/standin/spec"
)

// Quote joins words into a shell command.
func Quote(words ...string) string {
	quoted := make([]string, len(words))
	for i, word := range words {
		quoted[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
	}
	return strings.Join(quoted, " ")
}

// Linger returns a shell command that starts the child. [Sandbox.Child] finds it by its name.
func (s *Sandbox) Linger(linger Linger) string {
	s.t.Helper()
	argv := linger.Argv
	if argv == nil {
		argv = []string{"lingerer"}
	}
	linger.Argv = nil
	return Quote(append([]string{"env", spec.LingerVar + "=" + spec.JSON(linger), s.standInNamed(argv[0])}, argv[1:]...)...)
}

// standInNamed returns the stand-in under another name. It is a hard link, so
// that the system, too, knows the process by that name.
func (s *Sandbox) standInNamed(name string) string {
	s.t.Helper()
	path := s.Path("programs", name)
	Check(s.t, os.MkdirAll(filepath.Dir(path), 0o755))
	if err := os.Link(StandIn.Path(s.t), path); !os.IsExist(err) {
		Check(s.t, err)
	}
	return path
}

// StubbornMCP returns the argument that gives claude an MCP server which ignores
// EOF and starts a helper in a session of its own. Its one tool is mcp__NAME__echo.
func (s *Sandbox) StubbornMCP(name string) string {
	return "--mcp-config=" + spec.JSON(Object{"mcpServers": Object{name: s.StubbornMCPServer(name)}})
}

// StubbornMCPServer returns that server's entry for an mcpServers object.
func (s *Sandbox) StubbornMCPServer(name string) Object {
	return Object{"command": s.standInNamed("mcp-server"), "args": []string{spec.RoleMCP, name}}
}

// MCP waits for the stubborn MCP server of that name, and its helper.
func (s *Sandbox) MCP(name string) (server, helper Process) {
	s.t.Helper()
	return s.Child(name), s.Child(spec.HelperName(name))
}

// Child waits until a child of that name is alive and in place.
func (s *Sandbox) Child(name string) Process {
	s.t.Helper()
	var child Process
	Eventually(s.t, "the child "+name, func() bool {
		return json.Unmarshal([]byte(readOrEmpty(spec.MarkPath(s.Root, name))), &child) == nil && child.Alive()
	})
	return child
}

// Release lets the lingering child of that name exit with status 0.
func (s *Sandbox) Release(name string) {
	s.t.Helper()
	s.WriteFile(spec.ReleasePath(s.Root, name), "", 0o600)
}
