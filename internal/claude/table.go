package claude

// action is what a wake does about a flag, a control request or a built-in slash command.
type action int

const (
	// noRow keeps the session from parking, because the effect is not known.
	noRow action = iota
	// keep needs no work. A flag is passed again; a request or command leaves nothing, or leaves it on disk.
	keep
	// reread is for a flag that names files. They must still be there.
	reread
	// drop is for a flag that has acted once, and must not act again.
	drop
	// update gives the new claude the value in force, by an argument.
	update
	// replay sends the request again.
	replay
	// poll only reads, and the reply holds until the session changes. A parked leash repeats it.
	poll
	// block keeps the session from parking, because a new claude cannot be given the effect.
	block
)

// lasts is true of the actions whose effect outlives the request.
func (a action) lasts() bool { return a != keep && a != poll }

// row is one entry of the table.
type row struct {
	action action
	// takes is how many words follow a flag.
	takes arity
	// per names the field that tells apart requests which do not supersede each other.
	per string
	// limits is true of a request that can take permissions away.
	limits bool
	// chosen is true of a request that carries a choice of the user's, which must not be lost in silence.
	chosen bool
	// because ends the sentence that says why the session does not park.
	because string
}

// HasRow reports whether the leash knows what a wake does about "--flag", "/command" or "request_subtype".
func HasRow(name string) bool { return rowFor(canonicalName(name)).action != noRow }

// rowFor is the table. It is a switch, so that no start of claude pays to build it.
//
// Permissions also change in these ways, which permissions.go follows:
//
//	the mode, by a request, an answer or claude's own plan tools   restored
//	rules and directories, by an answer or a hook                  restored, or blocks where no argument can say them
//	a directory taken away                                         blocks
//	hooks that a skill, an agent or a goal has added               blocks
//	what a skill or command allows until the next prompt           harmless: lost
//	what a skill or command denies until the next prompt           blocks
//	any of these on a claude that cannot list rules and hooks      blocks, as far as checkpoint.go can tell
//	approvals of the sandbox and of auto mode                      harmless: asked again
//	settings files                                                 harmless: read again
func rowFor(name string) row {
	switch name {
	// Flags.

	case "--print", "--verbose", "--debug-to-stderr", "--bare", "--safe-mode", "--restricted", "--brief", "--chrome", "--no-chrome", "--ide",
		"--allow-dangerously-skip-permissions", "--enable-auto-mode", "--await-initialize", "--managed-settings-in-initialize",
		"--args-from-env", "--disable-slash-commands", "--strict-mcp-config", "--enable-auth-status", "--include-hook-events",
		"--include-partial-messages", "--forward-subagent-text", "--replay-user-messages", "--session-mirror", "--no-session-persistence",
		"--exclude-dynamic-system-prompt-sections", "--allow-account-switch", "--allow-other-models", "--include-unsupported-models",
		"--host-auth-is-org-sign-in", "--ax-screen-reader", "--hard-fail":
		return row{action: keep, takes: noValue}
	case "--input-format", "--output-format", "--debug-file", "--json-schema", "--system-prompt", "--append-system-prompt",
		"--append-subagent-system-prompt", "--system-prompt-snapshot", "--plan-mode-instructions", "--permission-prompt-tool",
		"--permission-prompts", "--setting-sources", "--managed-settings", "--initialize-fields", "--project-config-root",
		"--fallback-model", "--thinking", "--thinking-display", "--max-thinking-tokens", "--max-turns", "--task-budget", "--fast-mode",
		"--plugin-dir", "--plugin-dir-no-mcp", "--plugin-url", "--client-data-url", "--workload", "--messaging-socket-path",
		"--proactivity", "--teammate-mode", "--agent", "--remote-control-session-name-prefix":
		return row{action: keep, takes: oneValue}
	case "--debug", "--prompt-suggestions", "--remote-control":
		return row{action: keep, takes: optionalValue}
	case "--tools", "--betas":
		return row{action: keep, takes: manyValues}

	case "--settings", "--agents", "--system-prompt-file", "--append-system-prompt-file", "--append-subagent-system-prompt-file":
		return row{action: reread, takes: oneValue}
	case "--mcp-config":
		return row{action: reread, takes: manyValues}

	case "--continue", "--fork-session", "--tmux", "--init", "--maintenance", "--reply-on-resume", "--deep-link-origin":
		return row{action: drop, takes: noValue}
	case "--session-id", "--tree-ready-file", "--prefill", "--prefill-b64", "--deep-link-repo", "--deep-link-last-fetch",
		"--deep-link-cwd-b64", "--session-began-as-copy":
		return row{action: drop, takes: oneValue}
	case "--resume", "--from-pr", "--teleport", "--worktree":
		return row{action: drop, takes: optionalValue}
	case "--file":
		return row{action: drop, takes: manyValues}

	case "--dangerously-skip-permissions":
		return row{action: update, takes: noValue}
	case "--model", "--effort", "--advisor", "--autocompact", "--permission-mode", "--inherit-permission-mode", "--name",
		"--max-budget-usd", "--resume-session-at", "--resume-drops-turn":
		return row{action: update, takes: oneValue}
	case "--allowedTools", "--disallowedTools", "--add-dir":
		return row{action: update, takes: manyValues}

	case "--help", "--version", "--init-only", "--background", "--desktop", "--agents-view-if-allowed":
		return row{action: block, takes: noValue, because: "starts no session here"}
	case "--rewind-files":
		return row{action: block, takes: oneValue, because: "starts no session here"}
	case "--await-claim", "--hold-repository-while-parked":
		return row{action: block, takes: noValue, because: "starts a claude that is claimed once"}
	case "--cloud":
		return row{action: block, takes: optionalValue, because: "ties claude to a session elsewhere"}
	case "--sdk-url", "--attach-serve", "--environment", "--pool", "--correlation-id", "--metadata", "--ref", "--on-branch",
		"--forward-home-settings", "--runner-declares":
		return row{action: block, takes: oneValue, because: "ties claude to a session elsewhere"}
	case "--plan-mode-required":
		return row{action: block, takes: noValue, because: "makes a teammate, which must hear its team"}
	case "--agent-id", "--agent-name", "--agent-color", "--agent-type", "--team-name", "--parent-session-id", "--lead-verify-key":
		return row{action: block, takes: oneValue, because: "makes a teammate, which must hear its team"}
	case "--watch-artifact", "--watch-artifact-no-autoreact":
		return row{action: block, takes: oneValue, because: "waits for events that a parked session would miss"}
	case "--channels", "--dangerously-load-development-channels":
		return row{action: block, takes: manyValues, because: "waits for events that a parked session would miss"}

	// Control requests.

	case "mcp_status", "get_context_usage", "get_session_cost", "get_usage", "get_binary_version", "get_settings", "get_status",
		"get_hooks_listing", "get_plan", "list_models", "list_permission_rules", "get_spend_tags",
		"get_chrome_browsers", "get_chrome_dialog", "get_memory_dialog", "get_sandbox_dialog", "get_skills_dialog":
		return row{action: poll}

	case "interrupt", "cancel_async_message", "update_queued_message", "stop_task", "background_tasks", "get_task_output", "end_session",
		"file_suggestions", "read_file", "list_directory", "get_workspace_diff", "export_conversation", "rewind_files",
		"seed_read_state", "side_question", "generate_session_title", "prompt_draft_activity", "decide_held_peer_message",
		"message_rated", "submit_feedback", "submit_survey_feedback", "report_under_notice", "ask_remote_control",
		"mcp_message", "mcp_call", "mcp_read_resource", "mcp_reconnect", "mcp_authenticate", "mcp_oauth_callback_url", "mcp_clear_auth",
		"claude_authenticate", "claude_oauth_callback", "claude_oauth_wait_for_completion", "remote_control",
		"reload_plugins", "reload_skills", "reload_output_styles", "update_settings",
		// Only claude sends these four, and it refuses them from a host.
		"can_use_tool", "hook_callback", "elicitation", "request_user_dialog":
		return row{action: keep}

	case "initialize", "rename_session", "set_color", "set_has_subscribers", "set_prompt_suggestions_paused", "set_chrome_browser_hints":
		return row{action: replay}
	case "set_max_thinking_tokens", "apply_flag_settings", "mcp_set_servers":
		return row{action: replay, chosen: true}
	case "mcp_toggle":
		return row{action: replay, chosen: true, per: "serverName"}
	case "set_mcp_permission_mode_override":
		return row{action: replay, chosen: true, per: "serverName", limits: true}

	case "set_model", "set_permission_mode":
		return row{action: update, chosen: true}

	case "register_repo_root", "add_directory", "select_chrome_browser", "set_spend_tags", "set_peer_delivery",
		"rewind_conversation", "fork_conversation":
		return row{action: block, because: "changes what only this claude remembers"}
	case "set_cwd":
		return row{action: block, chosen: true, because: "has moved it to a folder where a new claude would have another memory and environment"}
	case "claim_session":
		return row{action: block, because: "can be sent only once"}
	case "channel_enable", "ultrareview_launch":
		return row{action: block, because: "waits for events that a parked session would miss"}

	// Slash commands.

	case "/clear", "/compact", "/resume", "/branch", "/color", "/output-style", "/focus", "/mcp", "/reload-plugins", "/reload-skills",
		// These save what they change.
		"/agents", "/auto-mode-setup", "/chrome", "/cloud-plugins", "/daemon", "/design-consent", "/design-login", "/design-revoke",
		"/hooks", "/import", "/install", "/install-github-app", "/install-slack-app", "/keybindings", "/login", "/logout", "/memory",
		"/permissions", "/plugin", "/privacy-settings", "/remote-env", "/sandbox", "/scroll-speed", "/setup-bedrock", "/setup-vertex",
		"/skills", "/terminal-setup", "/theme", "/tui", "/usage-credits", "/use-case", "/voice", "/web-setup", "/wellbeing",
		// These show or send something.
		"/artifacts", "/btw", "/bug", "/context", "/copy", "/diff", "/export", "/feedback", "/heapdump", "/help", "/list-agents", "/mobile",
		"/passes", "/powerup", "/radio", "/rate-limit-options", "/recap", "/release-notes", "/session", "/skill-doctor", "/status",
		"/stickers", "/upgrade", "/usage", "/version",
		// What these start counts as work.
		"/fork", "/subtask", "/tasks", "/workflows", "/loops", "/remote-control",
		// After these claude is gone, or nothing has happened.
		"/background", "/desktop", "/exit", "/restart", "/stop", "/teleport",
		// These are prompts.
		"/batch", "/claude-api", "/code-review", "/dataviz", "/debug", "/deep-research", "/doctor", "/fewer-permission-prompts", "/init",
		"/insights", "/loop", "/plugin-authoring", "/run", "/run-skill-generator", "/security-review", "/simplify", "/statusline",
		"/team-onboarding", "/update-config", "/verify", "/workflow-authoring":
		return row{action: keep}

	case "/model", "/config", "/effort", "/advisor", "/autocompact", "/rename", "/plan", "/add-dir", "/fast", "/goal":
		return row{action: update}

	case "/brief", "/cd", "/ide", "/pause-memory", "/project", "/rewind":
		return row{action: block, because: "changes what only this claude remembers"}
	case "/autofix-pr", "/ultraplan", "/ultrareview", "/__remote-workflow", "/workflow-launch-exec":
		return row{action: block, because: "waits for events that a parked session would miss"}
	}
	// An unknown flag takes the next word unless that is a flag too.
	return row{takes: optionalValue}
}

// canonicalName maps each spelling of a flag or a command to the one in the table.
func canonicalName(name string) string {
	for _, alias := range [...][2]string{
		{"-p", "--print"}, {"-c", "--continue"}, {"-r", "--resume"}, {"-w", "--worktree"}, {"-n", "--name"}, {"-d", "--debug"},
		{"-h", "--help"}, {"-v", "--version"}, {"-d2e", "--debug-to-stderr"}, {"--bg", "--background"}, {"--rc", "--remote-control"},
		{"--allowed-tools", "--allowedTools"}, {"--disallowed-tools", "--disallowedTools"}, {"--remote", "--cloud"},

		{"/reset", "/clear"}, {"/new", "/clear"}, {"/continue", "/resume"}, {"/settings", "/config"}, {"/name", "/rename"},
		{"/cost", "/usage"}, {"/stats", "/usage"}, {"/extra-usage", "/usage-credits"}, {"/review", "/code-review"}, {"/proactive", "/loop"},
		{"/checkup", "/doctor"}, {"/peers", "/list-agents"}, {"/bg", "/background"}, {"/app", "/desktop"}, {"/quit", "/exit"},
		{"/share", "/feedback"}, {"/allowed-tools", "/permissions"}, {"/plugins", "/plugin"}, {"/marketplace", "/plugin"},
		{"/rc", "/remote-control"}, {"/update", "/restart"}, {"/remote", "/session"}, {"/bashes", "/tasks"}, {"/tp", "/teleport"},
		{"/memory-pause", "/pause-memory"}, {"/toggle-memory", "/pause-memory"}, {"/checkpoint", "/rewind"},
	} {
		if name == alias[0] {
			return alias[1]
		}
	}
	return name
}

// obstacle says in plain words why this row keeps a session from parking, or is empty. kind is "flag", "request" or "command".
func (r row) obstacle(kind, name string) string {
	switch r.action {
	case noRow:
		return "the leash does not know the " + kind + " " + printable(name)
	case block:
		return "the " + kind + " " + name + " " + r.because
	}
	return ""
}

// printable keeps a name that the user or the host chose from filling the log, or steering a terminal.
func printable(name string) string {
	const longest = 48
	shown := []byte(name[:min(len(name), longest)])
	for i, b := range shown {
		if b <= ' ' || b > '~' {
			shown[i] = '?'
		}
	}
	return string(shown)
}

// arity is how many of the following words a flag takes, when it has no "=".
type arity int

const (
	noValue arity = iota
	// oneValue takes the next word, whatever it looks like.
	oneValue
	// optionalValue takes the next word unless that is a flag.
	optionalValue
	manyValues
)
