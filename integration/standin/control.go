package main

import (
	"cmp"
	"os"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

// control answers a request of the host's. One that it does not know succeeds,
// as it would on a claude newer than the leash.
func (c *claude) control(id string, request gjson.Result) {
	subtype := request.Get("subtype").Str
	response := spec.Object{}
	c.mu.Lock()
	switch subtype {
	case "initialize":
		response = spec.Object{"commands": []string{}, "models": []string{}, "pid": os.Getpid(), "current_permission_mode": c.mode}
	case "interrupt":
		c.interrupt()
	case "set_model":
		c.model = cmp.Or(request.Get("model").Str, "stand-in")
	case "set_permission_mode":
		response["mode"] = request.Get("mode").Str
	case "apply_flag_settings":
		if permissions := request.Get("settings.permissions"); permissions.Exists() {
			c.setFlagPermissions(permissions)
		}
	case "list_permission_rules":
		response["state"] = c.permissionState()
	case "mcp_status":
		response["mcpServers"] = c.serverStatus()
	case "get_context_usage":
		response["totalTokens"] = len(c.history)
	}
	c.mu.Unlock()
	c.send(spec.Object{"type": "control_response", "response": spec.Object{"subtype": "success", "request_id": id, "response": response}})

	switch {
	case subtype == "set_permission_mode":
		c.setMode(request.Get("mode").Str)
	case subtype == "initialize" && c.args.has("--enable-auth-status"):
		c.tell("auth_status", spec.Object{"isAuthenticating": false, "output": []string{}})
	}
}
