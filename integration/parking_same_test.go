package integration

import (
	"path/filepath"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// wireScripts use each flag, request and command that changes a session's state.
var wireScripts = map[string]func(play) wireScript{
	"permissions": func(p play) wireScript {
		notes, shared := filepath.Join(p.Project, "notes"), p.Path("shared", "file")
		p.WriteFile(notes, "old\n", 0o644)
		p.WriteFile(shared, "shared text\n", 0o644)
		read := func(path string) wireStep { return says(rig.UseTool("Read", rig.Object{"file_path": path})) }
		edit := func(from, to string) wireStep {
			return says(rig.UseTool("Edit", rig.Object{"file_path": notes, "old_string": from, "new_string": to}))
		}
		return wireScript{steps: []wireStep{
			calls("set_model", rig.Object{"model": "sonnet"}),
			calls("apply_flag_settings", rig.Object{"settings": rig.Object{"language": "Welsh"}}),
			read(notes),
			grants(folderUpdate("addDirectories", p.Path("shared")),
				ruleUpdate("addRules", "allow", "Edit", "/notes"), ruleUpdate("addRules", "deny", "Read", "/secret"),
				ruleUpdate("addRules", "deny", "Bash", "touch *"), ruleUpdate("addRules", "ask", "Bash", "mkdir *")),
			calls("set_max_thinking_tokens", rig.Object{"max_thinking_tokens": 2048, "thinking_display": "summarized"}),
			edit("old", "new"), read(shared), says(rig.Bash("touch denied")), says(rig.Bash("mkdir asked")),
			calls("set_permission_mode", rig.Object{"mode": "acceptEdits"}),
			says(rig.UseTool("EnterPlanMode", rig.Object{})), says(rig.UseTool("ExitPlanMode", rig.Object{})),
			says("/effort low"),
			calls("set_model", rig.Object{"model": "default"}),
			calls("set_permission_mode", rig.Object{"mode": "default"}),
			says("with the default model"), says("before the clear"), says("/model sonnet"), says("/clear"),
			read(notes), edit("new", "newer"),
		}}
	},
	"commands": func(p play) wireScript {
		return wireScript{
			args: []string{"--model", "opus", "--effort", "high", "--autocompact", "300k", "--name", "first", "--advisor", "opus"},
			steps: []wireStep{
				says("hello"), says("/config model=sonnet"), says("/autocompact 200k"), says("/context"),
				says("/rename second"), calls("rename_session", rig.Object{"title": "third"}),
				calls("set_color", rig.Object{"color": "red"}), says("/color blue"), says("/output-style Concise"),
				calls("set_has_subscribers", rig.Object{"has_subscribers": false}),
				calls("set_prompt_suggestions_paused", rig.Object{"paused": true}),
				calls("set_chrome_browser_hints", nil), says("/reload-skills"), says("hello again"),
			},
		}
	},
	"what claude declines": func(p play) wireScript {
		return wireScript{sdk: true, steps: []wireStep{
			says("hello"), calls("from_the_future", nil), calls("set_spend_tags", nil), says("/fast"), says("/mcp reconnect"), says("/goal"),
			says("/cd /"), says("/add-dir /"), says("/plan"), says("/advisor opus"),
			calls("interrupt", nil), calls("interrupt", rig.Object{"cancel_queued": true}), calls("interrupt", rig.Object{"send_now": true}),
			says("hello again"),
		}}
	},
	"another folder": func(p play) wireScript {
		// Resumed in the new folder, claude has another memory folder, and tells the model of the move in other words.
		return wireScript{sdk: true, steps: []wireStep{
			calls("set_cwd", rig.Object{"path": p.NewProject("shared")}), staysAwake("set_cwd"), says(rig.Bash("pwd")).atOnce(),
		}}
	},
	"fast mode": func(p play) wireScript {
		return wireScript{args: []string{"--model", "opus", "--settings", `{"fastMode":true}`}, steps: []wireStep{says("hello"), says("/fast off"), says("hello again")}}
	},
	"MCP servers": func(p play) wireScript {
		echo := says(rig.UseTool("mcp__second__echo", rig.Object{"text": "one"}))
		return wireScript{sdk: true, args: []string{"--dangerously-skip-permissions"}, env: rig.Env{"IS_SANDBOX": "1"}, steps: []wireStep{
			calls("mcp_set_servers", rig.Object{"servers": rig.Object{"second": p.StubbornMCPServer("second")}}), echo,
			calls("set_mcp_permission_mode_override", rig.Object{"serverName": "second", "mode": "default"}), echo,
			calls("mcp_toggle", rig.Object{"serverName": "second", "enabled": false}), says("without it"),
		}}
	},
	"rules by argument": func(p play) wireScript {
		p.WriteFile(p.Path("shared", "file"), "text\n", 0o644)
		return wireScript{
			sdk:  true,
			args: []string{"--allowedTools", "Write", "--disallowedTools", "Bash(touch *)", "--add-dir", p.Path("shared"), "--inherit-permission-mode", "acceptEdits"},
			steps: []wireStep{
				says(rig.Bash("touch denied")), calls("set_permission_mode", rig.Object{"mode": "default"}),
				says(rig.UseTool("Read", rig.Object{"file_path": p.Path("shared", "file")})),
				says(rig.UseTool("Write", rig.Object{"file_path": p.Path("outside", "note"), "content": "text"})),
			},
		}
	},
	"rules by initialize": func(p play) wireScript {
		p.WriteFile(p.Path("shared", "file"), "text\n", 0o644)
		return wireScript{
			args:       []string{"--await-initialize", "--initialize-fields=disallowedTools,additionalDirectories"},
			initialize: rig.Object{"disallowedTools": []string{"Bash(touch *)"}, "additionalDirectories": []string{p.Path("shared")}},
			steps: []wireStep{
				grants(ruleUpdate("addRules", "deny", "Bash", "mkdir *")), says(rig.Bash("touch denied")), says(rig.Bash("mkdir denied")),
				says(rig.UseTool("Read", rig.Object{"file_path": p.Path("shared", "file")})),
			},
		}
	},
	"a tree that gets ready": func(p play) wireScript {
		p.WriteFile(p.Path("ready"), "", 0o644)
		return wireScript{
			sdk: true, args: []string{"--print", "--tree-ready-file", p.Path("ready"), "--project-config-root", p.NewProject("shared")},
			steps: []wireStep{says("hello"), says("hello again")},
		}
	},
	"arguments in the environment": func(p play) wireScript {
		return wireScript{sdk: true, argsInEnv: true, args: []string{"--model", "haiku"}, steps: []wireStep{
			says("hello"), calls("set_permission_mode", rig.Object{"mode": "plan"}), says("hello again"),
		}}
	},
	"a main agent": func(p play) wireScript {
		agents := rig.Object{"reader": rig.Object{"description": "Reads.", "prompt": "Only read.", "tools": []string{"Read"}, "initialPrompt": "begin"}}
		return wireScript{sdk: true, args: []string{"--agents", spec.JSON(agents), "--agent", "reader"}, steps: []wireStep{
			{unparked: true, do: func(_ play, host *rig.Host) { host.Result() }}, says("hello"), says(rig.Bash("touch denied")),
		}}
	},
	"a budget": func(p play) wireScript {
		// Each turn costs $0.00014, so the third reaches the cap, and the session stays awake from then on.
		return wireScript{sdk: true, args: []string{"--model", "opus", "--max-budget-usd", "0.00035"}, steps: []wireStep{
			says("one"), says("two"), says("three"), staysAwake("has spent all of --max-budget-usd"), says("four").atOnce(), says("five").atOnce(),
		}}
	},
	"a deferred tool call": func(p play) wireScript {
		const answer = `{"hookSpecificOutput":{"hookEventName":"PreToolUse","permissionDecision":"%s"}}`
		once := rig.Quote(p.Path("deferred"))
		p.AddHook(rig.Hook{Event: "PreToolUse", Command: "if [ -e " + once + " ]; then d=allow; else d=defer; : >" + once + "; fi; printf '" + answer + "' $d"})
		return wireScript{sdk: true, steps: []wireStep{
			says(rig.Bash("touch ran")),
			{unparked: true, do: func(p play, _ *rig.Host) { outlast(p.t, "300ms") }},
			says("never mind").atOnce(), says("hello again"),
		}}
	},
	"files that change meanwhile": func(p play) wireScript {
		skills := filepath.Join(p.Config, "skills")
		p.WriteFile(filepath.Join(skills, "old", "SKILL.md"), "---\nname: old\ndescription: Is old.\n---\nText.\n", 0o644)
		// Claude notices a change a moment late, so the number of polls differs.
		pollUntil := func(p play, host *rig.Host, what string, seen func(settings string) bool) {
			rig.Eventually(p.t, what, func() bool {
				id := uncompared + spec.NewUUID()
				host.Send(rig.Object{"type": "control_request", "request_id": id, "request": rig.Object{"subtype": "get_settings"}})
				return seen(host.Reply(id).Get("response.response.effective").Raw)
			})
		}
		return wireScript{sdk: true, steps: []wireStep{
			says("hello"), calls("get_settings", nil),
			{do: func(p play, host *rig.Host) {
				p.WriteFile(filepath.Join(p.Config, "settings.json"), `{"language":"Welsh","model":"haiku"}`, 0o600)
				pollUntil(p, host, "the new settings", func(settings string) bool { return strings.Contains(settings, "Welsh") })
			}},
			{do: func(p play, host *rig.Host) {
				p.WriteFile(filepath.Join(skills, "new", "SKILL.md"), "---\nname: new\ndescription: Is new.\n---\nText.\n", 0o644)
				pollUntil(p, host, "the new skill", func(string) bool { return strings.Contains(host.Stdout(), "Is new.") })
			}},
			says("hello again"),
		}}
	},
}

func TestParkingChangesNothing(t *testing.T) {
	t.Parallel()
	for name, write := range wireScripts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantSameWhenParked(t, func(p play) *rig.Run { return write(p).perform(p) })
		})
	}
}

func TestParkingChangesNothingForTheSDK(t *testing.T) {
	t.Parallel()
	wantSameWhenParked(t, func(p play) *rig.Run {
		driver := p.StartSDK(rig.SDKLaunch{Bare: p.bare, Hooks: []string{"PreToolUse", "SessionStart"}, LocalTool: true, Options: rig.Object{
			"systemPrompt": "Be brief.", "permissionMode": "default", "mcpServers": rig.Object{"first": p.StubbornMCPServer("first")},
		}})
		driver.Call("initializationResult")
		sdk := func() *rig.SDK { p.pause(); return driver }
		sdk().Ask(rig.UseTool("mcp__local__echo", rig.Object{"text": "one"}))
		sdk().Ask(rig.UseTool("mcp__local__echo", rig.Object{"text": "two"}))
		sdk().Call("setMcpServers", rig.Object{"passing": p.StubbornMCPServer("passing")})
		sdk().Call("toggleMcpServer", "passing", false)
		sdk().Call("setMcpServers", rig.Object{"second": p.StubbornMCPServer("second")})
		sdk().Call("toggleMcpServer", "first", false)
		sdk().Call("setModel", "sonnet")
		sdk().Call("setPermissionMode", "acceptEdits")
		sdk().Ask("changed")
		sdk().Ask(rig.UseTool("mcp__second__echo", rig.Object{"text": "three"}))
		return driver.Run
	})
}

func TestArgumentsThatActOnceDoNotActAgain(t *testing.T) {
	t.Parallel()
	// earlier leaves a conversation of two turns, and returns its ID and that of its first answer.
	earlier := func(p play) (session, answer string) {
		host := p.Open(rig.Launch{Bare: true}, "first")
		answer = host.Await("assistant").Get("uuid").Str
		host.Result()
		session = host.Ask("second").SessionID()
		host.CloseInput()
		host.WantExit(0)
		return session, answer
	}
	for name, c := range map[string]struct {
		args func(play) []string
		// promptFirst is for a session that has nothing to be resumed from until then.
		promptFirst bool
	}{
		"session-id": {args: func(play) []string { return []string{"--session-id", rig.NewSessionID()} }},
		"continue":   {args: func(p play) []string { earlier(p); return []string{"--continue"} }},
		"resume-session-at": {args: func(p play) []string {
			session, answer := earlier(p)
			return []string{"--resume", session, "--resume-session-at", answer}
		}},
		"fork-session": {promptFirst: true, args: func(p play) []string {
			session, _ := earlier(p)
			return []string{"--resume", session, "--fork-session"}
		}},
		"worktree": {args: func(p play) []string {
			script := "git init -q && git -c user.name=a -c user.email=a@example.com commit -q --allow-empty -m first"
			dated := rig.Env{"GIT_AUTHOR_DATE": "2020-01-01T00:00:00Z", "GIT_COMMITTER_DATE": "2020-01-01T00:00:00Z"}
			rig.Tool(p.t, "git")
			wantStatus(p.t, p.Exec(rig.Program{Argv: []string{rig.Tool(p.t, "sh"), "-c", script}, Env: dated}), 0)
			return []string{"--worktree", "side"}
		}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			wantSameWhenParked(t, func(p play) *rig.Run {
				var host *rig.Host
				if launch := (rig.Launch{Bare: p.bare, Args: c.args(p)}); c.promptFirst {
					host = p.Open(launch, "third")
				} else {
					host = p.Open(launch)
					p.pause()
					host.Prompt("third")
				}
				session := host.Result().SessionID()
				p.pause()
				if later := host.Ask(rig.Bash("pwd")).SessionID(); later != session {
					t.Errorf("session %s went on as %s", session, later)
				}
				return host.Run
			})
		})
	}
}
