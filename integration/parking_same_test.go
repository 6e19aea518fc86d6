package integration

import (
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// A play is one performance of a script, by a session that parks at each pause or by one that never does.
type play struct {
	*rig.Sandbox
	t     *testing.T
	parks bool
}

func (p play) pause() {
	p.t.Helper()
	if p.parks {
		awaitParked(p.t, p.Sandbox)
	}
}

// wantSameWhenParked performs the script both ways, and compares all that the API and the host got.
func wantSameWhenParked(t *testing.T, claude rig.Claude, script func(play) *rig.Run) {
	var api, host [2][]string
	for i, parks := range []bool{false, true} {
		box := parkingBox(t, claude)
		if !parks {
			box.Set("idle_timeout", "off")
		}
		run := script(play{box, t, parks})
		api[i], host[i] = anonymous(box, apiFacts(box.API.Turns())), anonymous(box, hostFacts(run.Messages()))
		wantNoNotice(t, run.Stderr())
	}
	wantSameFacts(t, "the API", api[0], api[1])
	wantSameFacts(t, "the host", host[0], host[1])
}

func wantSameFacts(t *testing.T, receiver string, awake, parked []string) {
	t.Helper()
	for i := range max(len(awake), len(parked)) {
		if i >= min(len(awake), len(parked)) || awake[i] != parked[i] {
			t.Errorf("what %s got differs at fact %d\nawake:  %.600q\nparked: %.600q", receiver, i, awake[i:min(i+3, len(awake))], parked[i:min(i+3, len(parked))])
			return
		}
	}
}

var (
	// knownDifferences are the values that docs/parking.md says a wake changes.
	knownDifferences = regexp.MustCompile(`\.(pid|messaging_socket_path|result_index|decision_reason_rule_source)$|` +
		`\.modelUsage\..*\.(canonicalModel|provider|costBasis)$|` +
		`\.(permission_decision|rules\.\w+|trusted_directories\.additional)\.source$`)
	// modelNote is how claude tells the model of a set_model. A park before the next prompt drops it.
	modelNote   = regexp.MustCompile(`^<(local-command-caveat>|command-name>/model<|local-command-stdout>Set model)`)
	times       = regexp.MustCompile(`(_ms|\.timestamp)$`)
	randomWords = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(toolu|msg)_\w{26}|[0-9a-f]{64}|/plans/[a-z-]+`)
)

// flatten gives one line for each value in a JSON document.
func flatten(path string, value gjson.Result) (facts []string) {
	switch {
	case knownDifferences.MatchString(path), times.MatchString(path), modelNote.MatchString(value.Get("text").Str):
	case value.IsArray():
		for _, item := range value.Array() {
			facts = append(facts, flatten(path, item)...)
		}
	case value.IsObject():
		members := value.Map()
		for _, name := range slices.Sorted(maps.Keys(members)) {
			facts = append(facts, flatten(path+"."+name, members[name])...)
		}
	default:
		facts = []string{path + " = " + value.Raw}
	}
	return facts
}

func apiFacts(requests []rig.Message) (facts []string) {
	for _, request := range requests {
		facts = append(facts, flatten("request", gjson.Parse(string(request)))...)
	}
	return facts
}

// hostFacts goes as far as the last result, kind by kind: claude does not order its notices against its replies.
func hostFacts(messages []rig.Message) (facts []string) {
	for !messages[len(messages)-1].Is(rig.KindResult) {
		messages = messages[:len(messages)-1]
	}
	kind := func(m rig.Message) string { return m.Get("type").Str + "/" + m.Get("subtype").Str }
	slices.SortStableFunc(messages, func(a, b rig.Message) int { return strings.Compare(kind(a), kind(b)) })
	for _, message := range messages {
		facts = append(facts, flatten(kind(message), gjson.Parse(string(message)))...)
	}
	return facts
}

// anonymous takes out what differs between any two sandboxes.
func anonymous(box *rig.Sandbox, facts []string) []string {
	dashed := func(path string) string { return filepath.Base(spec.TranscriptDir("", path)) }
	places := strings.NewReplacer(box.Root, "ROOT", dashed(box.Root), "ROOT", box.API.URL, "API")
	for i, fact := range facts {
		facts[i] = randomWords.ReplaceAllString(places.Replace(fact), "ID")
	}
	return facts
}

// These two scripts pause before every step, or a busy machine would choose where they park.
func TestParkingChangesNothingForAnEditor(t *testing.T) {
	t.Parallel()
	wantSameWhenParked(t, rig.Real, func(p play) *rig.Run {
		notes := filepath.Join(p.Project, "notes")
		p.WriteFile(notes, "old\n", 0o644)
		p.WriteFile(p.Path("shared", "file"), "shared text\n", 0o644)
		editor := p.Open(rig.Launch{})
		host := func() *rig.Host { p.pause(); return editor }
		host().Call("set_model", rig.Object{"model": "sonnet"})
		host().Call("apply_flag_settings", rig.Object{"settings": rig.Object{"language": "Welsh"}})
		host().Ask(rig.UseTool("Read", rig.Object{"file_path": notes}))
		updatePermissions(p.Sandbox, host(), folderUpdate("addDirectories", p.Path("shared")),
			ruleUpdate("addRules", "allow", "Edit", "/notes"), ruleUpdate("addRules", "deny", "Read", "/secret"),
			ruleUpdate("addRules", "deny", "Bash", "touch *"), ruleUpdate("addRules", "ask", "Bash", "mkdir *"))
		host().Call("set_max_thinking_tokens", rig.Object{"max_thinking_tokens": 2048, "thinking_display": "summarized"})
		host().Ask(rig.UseTool("Edit", rig.Object{"file_path": notes, "old_string": "old", "new_string": "new"}))
		host().Ask(rig.UseTool("Read", rig.Object{"file_path": p.Path("shared", "file")}))
		host().Ask(rig.Bash("touch denied"))
		host().Ask(rig.Bash("mkdir asked"))
		host().Call("set_permission_mode", rig.Object{"mode": "acceptEdits"})
		host().Ask(rig.UseTool("EnterPlanMode", rig.Object{}))
		host().Ask(rig.UseTool("ExitPlanMode", rig.Object{}))
		host().Ask("/effort low")
		host().Call("set_model", rig.Object{"model": "default"})
		host().Call("set_permission_mode", rig.Object{"mode": "default"})
		host().Ask("with the default model")
		host().Ask("before the clear")
		host().Ask("/model sonnet")
		host().Ask("/clear")
		host().Ask(rig.UseTool("Read", rig.Object{"file_path": notes}))
		host().Ask(rig.UseTool("Edit", rig.Object{"file_path": notes, "old_string": "new", "new_string": "newer"}))
		return editor.Run
	})
}

func TestParkingChangesNothingForTheSDK(t *testing.T) {
	t.Parallel()
	wantSameWhenParked(t, rig.Real, func(p play) *rig.Run {
		driver := p.StartSDK(rig.SDKLaunch{Hooks: []string{"PreToolUse", "SessionStart"}, LocalTool: true, Options: rig.Object{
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
			wantSameWhenParked(t, rig.Real, func(p play) *rig.Run {
				var host *rig.Host
				if launch := (rig.Launch{Args: c.args(p)}); c.promptFirst {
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
