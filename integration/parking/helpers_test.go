package parking

import (
	"claude-leash/integration/rig"
)

func ruleUpdate(kind, behavior, tool, content string) rig.Object {
	rule := rig.Object{"toolName": tool}
	if content != "" {
		rule["ruleContent"] = content
	}
	return rig.Object{"type": kind, "behavior": behavior, "destination": "session", "rules": []rig.Object{rule}}
}

func folderUpdate(kind, path string) rig.Object {
	return rig.Object{"type": kind, "destination": "session", "directories": []string{path}}
}

// updatePermissions runs a turn in which the host answers a question with these updates.
func updatePermissions(box *rig.Sandbox, host *rig.Host, updates ...rig.Object) {
	host.Prompt(rig.UseTool("Write", rig.Object{"file_path": box.Path("outside", "note"), "content": "text"}))
	host.Allow(host.Await(rig.KindQuestion), updates...)
	host.Result()
}
