package memory

import (
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// behindLauncher returns the entry of a stubborn MCP server that a shell starts after the script before, and waits for.
func behindLauncher(box *rig.Sandbox, name, before string) rig.Object {
	server := box.StubbornMCPServer(name)
	args := slices.Concat([]string{"-c", before + ` "$@"; exit`, "sh", server["command"].(string)}, server["args"].([]string))
	return rig.Object{"command": "/bin/sh", "args": args}
}

func mcpConfig(servers rig.Object) string {
	return "--mcp-config=" + spec.JSON(rig.Object{"mcpServers": servers})
}

// mcpProcesses names the stubborn servers and their helpers that are alive, in order.
func mcpProcesses(box *rig.Sandbox) (names []string) {
	for _, p := range box.Alive() {
		switch args := p.Args(); {
		case len(args) == 3 && args[1] == spec.RoleMCP:
			names = append(names, args[2])
		case len(args) == 1 && args[0] == "mcp-helper":
			names = append(names, "helper")
		}
	}
	slices.Sort(names)
	return names
}

func awaitMCPProcesses(t *testing.T, box *rig.Sandbox, want ...string) {
	t.Helper()
	rig.Eventually(t, "only "+strings.Join(want, ", "), func() bool { return slices.Equal(mcpProcesses(box), want) })
}

func wantEcho(t *testing.T, host *rig.Host, server string) {
	t.Helper()
	host.Ask(rig.UseTool("mcp__"+server+"__echo", rig.Object{"text": "echoed by " + server}))
	host.Find("the server's answer", func(m rig.Message) bool {
		return m.Get("message.content.0.tool_use_id").Exists() && strings.Contains(m.Get("message.content.0.content").Raw, "echoed by "+server)
	})
}

func TestFourReconnectsLeaveOneServer(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	host := box.Open(rig.Launch{Args: []string{mcpConfig(rig.Object{"mcp": behindLauncher(box, "mcp", "")})}}, "hello")
	host.Result()
	for range 4 {
		host.Call("mcp_reconnect", rig.Object{"serverName": "mcp"})
	}
	awaitMCPProcesses(t, box, "helper", "mcp")
	wantEcho(t, host, "mcp")
	rig.Eventually(t, "four records", func() bool { return len(box.Records("dead-server")) == 4 })
	for _, record := range box.Records("dead-server") {
		if record.Get("program").Str != "mcp-server" || record.Get("processes").Int() != 2 || record.Get("memory_bytes").Int() == 0 {
			t.Errorf("the record lacks its figures: %s", record)
		}
	}
}

func TestEveryWayOfDroppingAServerEndsIt(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	launched := func(name string) rig.Object { return rig.Object{name: behindLauncher(box, name, "")} }
	host := box.Open(rig.Launch{Args: []string{
		mcpConfig(rig.Object{
			"live": behindLauncher(box, "live", ""), "toggled": behindLauncher(box, "toggled", ""),
			"kept":  behindLauncher(box, "kept", "CLAUDE_LEASH_KEEP=1"),
			"wiped": behindLauncher(box, "wiped", "env -i "+rig.Quote(spec.SandboxVar+"="+box.Root)),
		}),
		"--agents=" + spec.JSON(rig.Object{"helper": rig.Object{"description": "helps", "prompt": "help", "mcpServers": []rig.Object{launched("subagent")}}}),
	}}, "hello")
	host.Result()

	var replies []string
	for _, name := range []string{"toggled", "kept", "wiped"} {
		box.MCP(name)
		replies = append(replies, host.Request("mcp_toggle", rig.Object{"serverName": name, "enabled": false}))
	}
	host.Call("mcp_set_servers", rig.Object{"servers": launched("replaced")})
	host.Call("mcp_set_servers", rig.Object{"servers": rig.Object{}})
	for _, id := range replies {
		host.Reply(id)
	}
	host.Ask(rig.UseTool("Agent", rig.Object{"description": "help", "prompt": "hello", "subagent_type": "helper", "run_in_background": false}))
	host.Ask(rig.Bash(rig.Quote(box.Claude, mcpConfig(launched("nested")), "-p", "hello")))

	awaitMCPProcesses(t, box, "helper", "helper", "kept", "live")
	rig.Eventually(t, "five records", func() bool { return len(box.Records("dead-server")) == 5 })
	wantEcho(t, host, "live")
}

func TestAServerThatANestedClaudeLeftInATerminalIsEnded(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.Real)
	nested := rig.Bash(rig.Quote(box.Claude, mcpConfig(rig.Object{"nested": behindLauncher(box, "nested", "")}), "-p", "hello"))
	box.WriteFile(box.Path("prompt"), string(nested), 0o600)
	claude := steps.StartUI(t, box, box.OpenShell(), `claude --permission-mode default "$(cat `+rig.Quote(box.Path("prompt"))+")\"\n")
	rig.Eventually(t, "the record", func() bool { return len(box.Records("dead-server")) == 1 })
	awaitMCPProcesses(t, box)
	box.WantAlive(claude)
}
