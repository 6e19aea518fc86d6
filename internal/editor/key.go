package editor

import "strings"

// Key names a setting. With one dot it is VS Code's section.name. With more, it is a path through nested objects.
type Key string

// The settings that concern the leash.
const (
	WrapperKey        Key = "claudeCode.claudeProcessWrapper"
	PermissionModeKey Key = "claudeCode.initialPermissionMode"
	ZedExecutableKey      = zedAgentKey + ".env.CLAUDE_CODE_EXECUTABLE"

	zedAgentKey    Key = "agent_servers.claude-acp"
	allProfilesKey Key = "workbench.settings.applyToAllProfiles"
)

func (k Key) nested() bool { return strings.Count(string(k), ".") > 1 && k != allProfilesKey }

func (k Key) parent() Key { return k[:max(0, strings.LastIndexByte(string(k), '.'))] }

func (k Key) name() string { return string(k[strings.LastIndexByte(string(k), '.')+1:]) }
