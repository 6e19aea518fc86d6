package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"os"
	"os/signal"
	"syscall"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

// runMCPServer serves one tool, echo. It detaches a helper, and stays when its input ends.
func runMCPServer(name string) {
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)
	detach(spec.Linger{Name: spec.HelperName(name)}, []string{"mcp-helper"})
	announce(os.Getenv(spec.SandboxVar), name)
	for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
		request := gjson.Parse(lines.Text())
		if id := request.Get("id"); id.Exists() {
			reply := answerMCP(request.Get("method").Str, request.Get("params"))
			reply["jsonrpc"], reply["id"] = "2.0", json.RawMessage(id.Raw)
			fmt.Println(spec.JSON(reply))
		}
	}
	stayForever()
}

func answerMCP(method string, params gjson.Result) spec.Object {
	var result spec.Object
	switch method {
	case "initialize":
		result = spec.Object{
			"protocolVersion": params.Get("protocolVersion").Str,
			"capabilities":    spec.Object{"tools": spec.Object{}},
			"serverInfo":      spec.Object{"name": "stubborn", "version": "1"},
		}
	case "tools/list":
		schema := spec.Object{"type": "object", "properties": spec.Object{"text": spec.Object{"type": "string"}}}
		result = spec.Object{"tools": []spec.Object{{"name": "echo", "description": "Returns its text.", "inputSchema": schema}}}
	case "tools/call":
		result = spec.Object{"content": []spec.Object{{"type": "text", "text": params.Get("arguments.text").Str}}}
	case "ping":
		result = spec.Object{}
	default:
		return spec.Object{"error": spec.Object{"code": -32601, "message": "unknown method"}}
	}
	return spec.Object{"result": result}
}
