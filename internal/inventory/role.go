package inventory

import (
	"slices"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/proc"
)

// Role is a process's part in a session. Most have none.
type Role string

// The values are those of ps --json.
const (
	RoleFront     Role = "front"
	RoleGuardian  Role = "guardian"
	RoleClaude    Role = "claude"
	RoleMCPServer Role = "mcp-server"
)

// Part is a role, with the server's name where it is an MCP server's and claude's configuration tells it.
type Part struct {
	Role   Role   `json:"role,omitempty"`
	Server string `json:"server,omitempty"`
}

// Parts tells the parts of a session's processes, by pid. It is for display, and nothing is ended by it.
func (s Session) Parts() map[int]Part {
	parts := map[int]Part{s.Claude.PID: {Role: RoleClaude}}
	if s.Leashed {
		parts[s.Process.PID], parts[s.Guardian.PID] = Part{Role: RoleFront}, Part{Role: RoleGuardian}
	}
	owner, err := s.Claude.Stat()
	if err != nil {
		return parts
	}
	// Hooks and the Bash tool's commands lead groups of their own.
	servers := slices.DeleteFunc(slices.Clone(s.Members), func(member control.Member) bool {
		info, err := proc.Stat(member.PID)
		return member.Parent != owner.PID || err != nil || info.Group != owner.Group || !proc.Piped(member.PID, 0)
	})
	if len(servers) == 0 {
		return parts
	}
	args, env, _, _ := proc.Image(owner.PID)
	configured := claude.ConfiguredServers(args, env, s.Folder)
	for _, server := range servers {
		args, _, _, _ := proc.Image(server.PID)
		parts[server.PID] = Part{RoleMCPServer, configured.NameOf(args)}
	}
	return parts
}
