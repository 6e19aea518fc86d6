//go:build linux

package main

import (
	"fmt"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// measureRestart times the first call to a trimmed server, from the model's tool_use to claude's tool_result.
// The server's own start is from the fork of npx to its reply to initialize. Each call needs a new session,
// because a server is trimmed only once.
func measureRestart(t rig.T) []fmt.Stringer {
	l := newLab(t, rig.Real)
	l.Set("server_timeout", "500ms")
	server := l.PublicServers()["everything"].(rig.Object)
	times := inTurns(rounds(15), []string{"the server's own start", "leash, first call"}, func(i int) float64 {
		if i == 0 {
			return l.timeServerStart(server)
		}
		s := l.connect(l.editorRun(leash, rig.Launch{Args: []string{rig.MCPConfig(rig.Object{"everything": server}), "--allowedTools=mcp__everything"}}))
		defer s.close()
		s.ask("hello")
		awaitProcesses(t, s.process, whenTrimmed)
		s.send([]byte(spec.JSON(rig.UserMessage(rig.UseTool("mcp__everything__echo", rig.Object{"message": "back again"}))) + "\n"))
		s.await([]byte(`"type":"tool_use"`))
		start := time.Now()
		s.await([]byte("Echo: back again"))
		defer s.await(result)
		return millisecondsSince(start)
	})
	return []fmt.Stringer{figure{title: "First call to a trimmed server", unit: "ms", series: times, relative: true, target: target{atMost: 1.2}}}
}

func (l lab) timeServerStart(server rig.Object) float64 {
	request := rig.Object{"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": rig.Object{
		"protocolVersion": "2025-06-18", "capabilities": rig.Object{}, "clientInfo": rig.Object{"name": "bench", "version": "1"},
	}}
	start := time.Now()
	s := l.start(rig.Program{Argv: append([]string{rig.Tool(l.t, "npx")}, server["args"].([]string)...)}, nil)
	defer s.close()
	s.send([]byte(spec.JSON(request) + "\n"))
	s.await([]byte("serverInfo"))
	return millisecondsSince(start)
}
