package main

import (
	"context"
	"slices"
	"strings"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

type rule struct {
	Behavior string `json:"behavior"`
	Source   string `json:"source"`
	Rule     string `json:"rule"`
}

type directory struct {
	Path   string `json:"path"`
	Source string `json:"source"`
}

func (c *claude) grantFromArguments() {
	c.rules, c.directories = []rule{}, []directory{}
	for _, flag := range []struct{ name, behavior string }{{"--allowedTools", "allow"}, {"--disallowedTools", "deny"}} {
		for _, list := range c.args.flags[flag.name] {
			for text := range strings.SplitSeq(list, ",") {
				c.rules = append(c.rules, rule{flag.behavior, "cliArg", text})
			}
		}
	}
	for _, path := range c.args.flags["--add-dir"] {
		c.directories = append(c.directories, directory{path, "cliArg"})
	}
}

// setFlagPermissions replaces what the last apply_flag_settings gave. The caller holds c.mu.
func (c *claude) setFlagPermissions(settings gjson.Result) {
	c.rules = slices.DeleteFunc(c.rules, func(r rule) bool { return r.Source == "flagSettings" })
	c.directories = slices.DeleteFunc(c.directories, func(d directory) bool { return d.Source == "flagSettings" })
	for _, behavior := range []string{"allow", "deny", "ask"} {
		for _, text := range settings.Get(behavior).Array() {
			c.rules = append(c.rules, rule{behavior, "flagSettings", text.Str})
		}
	}
	for _, path := range settings.Get("additionalDirectories").Array() {
		c.directories = append(c.directories, directory{path.Str, "flagSettings"})
	}
}

// permissionState is the reply to list_permission_rules. The caller holds c.mu.
func (c *claude) permissionState() spec.Object {
	return spec.Object{"rules": c.rules, "workspaceDirectories": c.directories, "originalCwd": c.dir, "managedOnly": false}
}

func (c *claude) setMode(mode string) {
	c.mu.Lock()
	c.mode = mode
	c.mu.Unlock()
	c.tell("system", spec.Object{"subtype": "status", "status": nil, "permissionMode": mode})
}

// permitted asks the host about a tool that no rule allows.
func (c *claude) permitted(ctx context.Context, call toolCall) bool {
	c.mu.Lock()
	allowed := slices.ContainsFunc(c.rules, func(r rule) bool { return r.Behavior == "allow" && r.Rule == call.Name })
	c.mu.Unlock()
	if allowed || !c.streaming {
		return allowed
	}
	answer := c.ask(ctx, spec.Object{"subtype": "can_use_tool", "tool_name": call.Name, "input": call.Input, "tool_use_id": call.ID})
	for _, update := range answer.Get("updatedPermissions").Array() {
		c.updatePermissions(update)
	}
	return answer.Get("behavior").Str == "allow"
}

func (c *claude) updatePermissions(update gjson.Result) {
	if update.Get("type").Str == "setMode" {
		c.setMode(update.Get("mode").Str)
		return
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	source := update.Get("destination").Str
	switch update.Get("type").Str {
	case "addRules":
		for _, added := range update.Get("rules").Array() {
			text := added.Get("toolName").Str
			if content := added.Get("ruleContent").Str; content != "" {
				text += "(" + content + ")"
			}
			c.rules = append(c.rules, rule{update.Get("behavior").Str, source, text})
		}
	case "addDirectories":
		for _, path := range update.Get("directories").Array() {
			c.directories = append(c.directories, directory{path.Str, source})
		}
	}
}
