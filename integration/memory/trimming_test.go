package memory

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

var trimmedClaudes = []rig.Claude{rig.Real, rig.Previous}

// counters gives claude one Python server for each "NAME QUIRK...".
func counters(box *rig.Sandbox, servers ...string) rig.Object {
	entries := rig.Object{}
	for _, server := range servers {
		words := strings.Fields(server)
		entries[words[0]] = rig.Server(box.CounterArgv(words[0], words[1:]...)...)
	}
	return entries
}

// openHooked opens a chat that cannot park, and waits for its servers. Its hook counts the starts in the file "starts".
func openHooked(box *rig.Sandbox, servers rig.Object, args ...string) *rig.Host {
	box.AddHook(rig.Hook{Event: "SessionStart", Command: "echo start >> " + rig.Quote(box.Path("starts"))})
	host := box.Open(rig.Launch{Args: append(args, rig.MCPConfig(servers))})
	host.AwaitServers()
	host.Ask("hello")
	return host
}

// serverStates is what ps says of each server: "trimmed", or why it stayed.
func serverStates(box *rig.Sandbox) map[string]string {
	states := map[string]string{}
	for _, server := range gjson.Get(box.Verb("ps", "--json").Stdout, "0.servers").Array() {
		if states[server.Get("name").Str] = server.Get("why").Str; server.Get("trimmed").Bool() {
			states[server.Get("name").Str] = "trimmed"
		}
	}
	return states
}

// trimUntil runs park --idle until ps says this of the servers. A server that has just started takes a second try.
func trimUntil(t *testing.T, box *rig.Sandbox, want map[string]string) {
	t.Helper()
	var last string
	defer func() {
		if t.Failed() {
			t.Logf("ps says %v, and park %s", serverStates(box), last)
		}
	}()
	rig.Eventually(t, "the trim", func() bool {
		last = box.Verb("park", "--idle").Stdout
		states := serverStates(box)
		for name, state := range want {
			if states[name] != state {
				return false
			}
		}
		return true
	})
}

func awaitServerState(t *testing.T, box *rig.Sandbox, name, state string) {
	t.Helper()
	rig.Eventually(t, name+" to be "+state, func() bool { return serverStates(box)[name] == state })
}

func count(server string) rig.Prompt { return rig.UseTool("mcp__"+server+"__count", rig.Object{}) }

// wantOnWire runs a turn, and demands that the text has come from claude by its end.
func wantOnWire(t *testing.T, host *rig.Host, prompt rig.Prompt, text string) {
	t.Helper()
	before := len(host.Stdout())
	host.Ask(prompt)
	if turn := host.Stdout()[before:]; !strings.Contains(turn, text) {
		t.Fatalf("%s gave no %q, but %s", prompt, text, gjson.Get(turn, "..#.message.content"))
	}
}

func TestAQuietChatLosesItsUnusedPublicServersAndNothingElse(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, trimmedClaudes, func(t *testing.T, box *rig.Sandbox) {
		box.Set("server_timeout", "1s")
		servers := box.PublicServers()
		servers["used"] = rig.Server(box.CounterArgv("used")...)
		box.AddHook(rig.Hook{Event: "SessionStart", Command: "echo start >> " + rig.Quote(box.Path("starts"))})
		gate := box.API.NewGate()
		host := box.Open(rig.Launch{Args: []string{rig.MCPConfig(servers)}}, gate.Prompt)
		host.AwaitServers()
		host.Prompt(count("used"))
		gate.Release()
		host.AwaitMatch("the call", func(m rig.Message) bool {
			if m.Is(rig.KindQuestion) {
				host.Allow(m)
			}
			return strings.Contains(string(m), "used count=1")
		})
		host.Result()
		claude, used := host.Claude(), box.Counter("used")

		box.AwaitOnly(host.Process, host.Guardian(), claude, used)
		for name, state := range map[string]string{"everything": "trimmed", "files": "trimmed", "thinking": "trimmed", "used": "used"} {
			awaitServerState(t, box, name, state)
		}
		steps.WantWords(t, box.Verb("ps", "--tree").Stdout, "trimmed the MCP server files, ", "kept the MCP server used: used", "(MCP server used)")
		steps.WantWords(t, box.Verb("status").Stdout, "in 3 unused MCP servers", "1 MCP server stays: used", " trim")
		steps.WantWords(t, box.Verb("log").Stdout, "Trimmed, as it was quiet", "trimmed the MCP server thinking, ", "kept the MCP server used: used", "Freed ")
		if freed := gjson.Get(box.Verb("status", "--json").Stdout, "servers.trimmed.memory_bytes").Int(); freed < 30e6 {
			t.Errorf("three servers through npx have freed %d bytes", freed)
		}

		before := box.API.Turns()[len(box.API.Turns())-1]
		wantOnWire(t, host, rig.UseTool("mcp__everything__echo", rig.Object{"message": "again"}), "Echo: again")
		wantOnWire(t, host, rig.UseTool("mcp__files__list_allowed_directories", rig.Object{}), "Allowed directories")
		thought := rig.Object{"thought": "hm", "thoughtNumber": 1, "totalThoughts": 1, "nextThoughtNeeded": false}
		wantOnWire(t, host, rig.UseTool("mcp__thinking__sequentialthinking", thought), "thoughtHistoryLength")
		wantOnWire(t, host, count("used"), "used count=2")
		if after := box.API.Turns()[len(box.API.Turns())-1]; after.Get("tools").Raw != before.Get("tools").Raw || after.Get("system").Raw != before.Get("system").Raw {
			t.Error("the model's tools or its system prompt have changed")
		}
		if starts := steps.AwaitFile(t, box.Path("starts")); starts != "start" {
			t.Errorf("the hook has fired again: %q", starts)
		}
		box.WantAlive(claude)
		steps.WantNoNotice(t, host.Stderr())
	})
}

func TestEveryCallerGetsATrimmedServerBack(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, trimmedClaudes, func(t *testing.T, box *rig.Sandbox) {
		names := []string{"tool", "subagent", "resource", "prompt", "call", "read", "listed"}
		hook := rig.Object{"PreToolUse": []rig.Object{{"matcher": "Bash", "hooks": []rig.Object{{"type": "mcp_tool", "server": "hooked", "tool": "count"}}}}}
		host := openHooked(box, counters(box, append(names, "hooked")...), "--settings="+spec.JSON(rig.Object{"hooks": hook}))
		want := map[string]string{"hooked": "used"}
		for _, name := range names {
			want[name] = "trimmed"
		}
		trimUntil(t, box, want)
		box.WantOnly(host.Process, host.Guardian(), host.Claude(), box.Counter("hooked"))

		wantOnWire(t, host, count("tool"), "tool count=1")
		wantOnWire(t, host, rig.UseTool("ReadMcpResourceTool", rig.Object{"server": "resource", "uri": "test://count"}), "resource count=1")
		wantOnWire(t, host, "/mcp__prompt__ask", "prompt count=1")
		steps.WantWords(t, string(host.Call("mcp_read_resource", rig.Object{"serverName": "read", "uri": "ui://count"})), "read count=1")
		call := rig.Object{"tool": "mcp__call__count", "arguments": rig.Object{}}
		first, second := host.Request("mcp_call", call), host.Request("mcp_call", call)
		steps.WantWords(t, string(host.Reply(first)+host.Reply(second)), "call count=1", "call count=2")
		wantOnWire(t, host, rig.UseTool("ListMcpResourcesTool", rig.Object{"server": "listed"}), `test://count`)
		host.Prompt(rig.UseTool("Agent", rig.Object{"description": "help", "prompt": count("subagent"), "subagent_type": "general-purpose"}))
		host.AwaitMatch("the subagent's call", func(m rig.Message) bool {
			if m.Is(rig.KindQuestion) {
				host.Allow(m)
			}
			return strings.Contains(string(m), "subagent count=1")
		})
		if strings.Contains(host.Stdout(), "claude-leash-") || strings.Contains(host.Stdout(), "ot connected") {
			t.Error("the host has seen the leash at work")
		}

		// None is trimmed a second time, not even the one that was only listed.
		listed, trims := box.Counter("listed"), len(box.Records("killed"))
		rig.Eventually(t, "another trim", func() bool {
			return strings.Contains(box.Verb("park", "--idle").Stdout, "kept the MCP server listed: started again after a trim")
		})
		box.WantAlive(listed)
		if len(box.Records("killed")) != trims || len(box.Records("server-lost")) > 0 {
			t.Errorf("the log has more: %s", box.Verb("log").Stdout)
		}
	})
}

func TestATrimTellsServersApartAsPeopleStartThem(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	argv := func(name string) string { return rig.Quote(box.CounterArgv(name)...) }
	// The twins' names come from a script, or from a variable that the settings show or do not show.
	withVariable := func(name string) rig.Object {
		server := rig.Server(box.CounterArgv("shared")...)
		server["env"] = rig.Object{"SERVER_NAME": name}
		return server
	}
	twin := rig.Server(box.CounterArgv("twin")...)
	box.WriteFile(box.Path("bin", "uvx"), "#!/bin/sh\nexec "+rig.Quote(steps.Script(box, "uv", argv("uvx"), "exit"))+` tool uvx "$@"`+"\n", 0o755)
	box.WriteFile(box.Path("bin", "docker"), "#!/bin/bash\nexec -a docker /bin/sh -c "+rig.Quote(argv("docker")+"; exit")+` "$@"`+"\n", 0o755)
	plugin, copied := box.Path("plugin"), box.Path("plugin", "plugged.py")
	source, err := os.ReadFile(box.CounterArgv("")[1])
	rig.Check(t, err)
	for _, path := range []string{copied, box.Path("deleted.py"), box.Path("wrapped.py"), box.Path("hidden.py")} {
		box.WriteFile(path, string(source), 0o644)
	}
	box.WriteFile(box.Path("plugin", ".claude-plugin", "plugin.json"), `{"name":"kit"}`, 0o644)
	box.WriteFile(box.Path("plugin", ".mcp.json"), spec.JSON(rig.Object{"mcpServers": rig.Object{"own": rig.Server("python3", "${CLAUDE_PLUGIN_ROOT}/plugged.py", "own")}}), 0o644)
	box.Env["HIDDEN"] = box.Path("hidden.py")

	servers := counters(box, "listening listen", "working work", "channel")
	servers["node"] = rig.Server("node", rig.ModuleRoot(t)+"/integration/real/node_modules/.bin/mcp-server-sequential-thinking")
	servers["uvx"] = rig.Server("uvx", "some-package")
	servers["shell"] = rig.Server("/bin/sh", "-c", argv("shell")+"; exit")
	servers["wrapper"] = rig.Server(steps.Script(box, "wrapper", "cd "+rig.Quote(box.Root), `exec python3 "$PWD/wrapped.py" wrapper`))
	servers["opaque"] = rig.Server(steps.Script(box, "opaque", `exec python3 "$HIDDEN" opaque`))
	servers["docker"] = rig.Server("docker", "run", "-i", "image")
	servers["kept"] = rig.Server("/bin/sh", "-c", "CLAUDE_LEASH_KEEP=1 "+argv("kept")+"; exit")
	servers["deleted"] = rig.Server("python3", box.Path("deleted.py"), "deleted")
	servers["prod"], servers["test"] = withVariable("prod"), withVariable("test")
	servers["left"], servers["right"] = twin, twin
	host := openHooked(box, servers, "--plugin-dir", plugin, "--channels", "server:channel")
	host.Call("mcp_set_servers", rig.Object{"servers": counters(box, "set")})
	rig.Check(t, os.Remove(box.Path("deleted.py")))
	wantOnWire(t, host, count("prod"), "prod count=1")
	wantOnWire(t, host, count("left"), "twin count=1")
	var ended, staying []rig.Process
	for _, name := range []string{"uvx", "shell", "wrapper", "own", "set", "test"} {
		ended = append(ended, box.Counter(name))
	}
	for _, name := range []string{"listening", "working", "channel", "opaque", "docker", "kept", "deleted", "prod", "twin"} {
		staying = append(staying, box.Counter(name))
	}

	trimUntil(t, box, map[string]string{
		"node": "trimmed", "uvx": "trimmed", "shell": "trimmed", "wrapper": "trimmed", "plugin:kit:own": "trimmed", "set": "trimmed", "test": "trimmed",
		"listening": "busy", "working": "busy", "channel": "named in --channels", "opaque": "no process matches it",
		"docker": "runs outside the session", "kept": "spared", "deleted": "its files are gone",
		"prod": "used", "left": "used", "right": "cannot be told from one that must stay",
	})
	box.AwaitDead(ended...)
	box.WantAlive(staying...)
	wantOnWire(t, host, count("prod"), "prod count=2")
	wantOnWire(t, host, count("left"), "twin count=2")
	wantOnWire(t, host, count("test"), "test count=1")
	wantOnWire(t, host, count("plugin_kit_own"), "own count=1")
}

func TestAPromptDuringATrimIsAnswered(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, trimmedClaudes, func(t *testing.T, box *rig.Sandbox) {
		box.Set("server_timeout", "100ms")
		host := openHooked(box, counters(box, "lagging slow"), "--allowedTools=mcp__lagging")
		steps.AwaitFile(t, box.Path("marks", "lagging.exiting"))
		wantOnWire(t, host, count("lagging"), "lagging count=1")
	})
}

func TestASessionWithATaskOrAScheduleIsTrimmedAndATurnIsNot(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	box.Set("server_timeout", "100ms")
	gate := box.API.NewGate()
	work := rig.Together(gate.Prompt, rig.Background(box.Linger(rig.Linger{Name: "task"})), rig.UseTool("CronCreate", rig.Object{"cron": "0 0 29 2 *", "prompt": "report"}))
	host := box.Open(rig.Launch{Args: []string{rig.MCPConfig(counters(box, "unused"))}}, work)
	gate.AwaitRequest()
	server := box.Counter("unused")
	steps.Outlast(t, "1500ms")
	box.Verb("park", "--idle")
	box.WantAlive(server)

	gate.Release()
	host.Result()
	box.AwaitDead(server)
	box.WantAlive(host.Claude(), box.Child("task"))
}

func TestNothingIsTrimmedWhileASubagentRuns(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	box.Set("server_timeout", "100ms")
	gate := box.API.NewGate()
	agent := rig.UseTool("Agent", rig.Object{"description": "help", "prompt": gate.Prompt, "subagent_type": "general-purpose", "run_in_background": true})
	host := box.Open(rig.Launch{Args: []string{rig.MCPConfig(counters(box, "unused"))}}, agent)
	host.Result()
	gate.AwaitRequest()
	server := box.Counter("unused")
	steps.Outlast(t, "2500ms")
	box.Verb("park", "--idle")
	box.WantAlive(server)
	gate.Release()
	box.AwaitDead(server)
}

func TestNoTimerTrimsWhereItIsOffOrTheSessionIsPinned(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]rig.Env{"server_timeout": rig.Setting("server_timeout", "off"), "idle_timeout": rig.Setting("idle_timeout", "off"), "keep": nil} {
		steps.InParallel(t, name, rig.Real, func(t *testing.T, box *rig.Sandbox) {
			box.Set("server_timeout", "100ms")
			gate := box.API.NewGate()
			host := box.Open(rig.Launch{Env: env, Args: []string{rig.MCPConfig(counters(box, "unused"))}}, gate.Prompt)
			gate.AwaitRequest()
			if name == "keep" {
				steps.WantStatus(t, box.Verb("keep", host.SessionID()), 0)
			}
			server := box.Counter("unused")
			gate.Release()
			host.Result()
			steps.Outlast(t, "3s")
			box.WantAlive(server)
		})
	}
}

func TestAServerThatFailsToComeBackStopsTrimsOnThatVersion(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	host := openHooked(box, counters(box, "fragile once"))
	trimUntil(t, box, map[string]string{"fragile": "trimmed"})
	if strings.Contains(box.Verb("doctor").Stdout, "trimming") {
		t.Error("doctor speaks of trimming before any failure")
	}
	wantOnWire(t, host, count("fragile"), "is not connected")
	rig.Eventually(t, "the record", func() bool { return len(box.Records("server-lost")) == 1 })
	steps.WantWords(t, box.Verb("doctor").Stdout, "trimming", string(rig.Real))
	steps.WantWords(t, box.Verb("log").Stdout, "fragile did not come back", string(rig.Real))
	host.CloseInput()
	host.Wait()

	openHooked(box, counters(box, "sound"))
	server := box.Counter("sound")
	trimUntil(t, box, map[string]string{"sound": "a trimmed server has failed to come back on this version of claude"})
	box.WantAlive(server)
}

func TestAClaudeThatNoTestCoversIsNotTrimmed(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Old)
	box.Set("server_timeout", "100ms")
	openHooked(box, counters(box, "unused"))
	server := box.Counter("unused")
	awaitServerState(t, box, "unused", "this claude is too old to be trimmed")
	box.WantAlive(server)
}

func TestParkSaysWhatItTrimmedAndWhyNotMore(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	host := openHooked(box, counters(box, "unused", "listening listen"))
	unused := box.Counter("unused")
	box.AwaitState(host.Process, "idle")
	steps.WantWords(t, box.Verb("ps").Stdout, "unused MCP servers are trimmed in ")
	result := box.Verb("park", host.SessionID())
	steps.WantWords(t, result.Stdout, "Trimmed ", "freed 1 process", "trimmed the MCP server unused, ", "kept the MCP server listening: busy")
	steps.WantWords(t, result.Stderr, "cannot park")
	box.AwaitDead(unused)
	steps.WantWords(t, box.Verb("log").Stdout, "Trimmed, as claude-leash park asked for it")
}

func TestAShortageTrimsWhatItCannotPark(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	box.SetMemory(rig.Memory{Total: 8 << 30, Available: 100 << 20})
	host := openHooked(box, counters(box, "unused"))
	claude := host.Claude()
	awaitServerState(t, box, "unused", "trimmed")
	box.WantAlive(claude)
	steps.WantWords(t, box.Verb("log").Stdout, "Trimmed, as memory was short")
}

func TestABusyServerIsTrimmedOnceItRests(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	box.Set("server_timeout", "500ms")
	openHooked(box, counters(box, "indexer work"))
	server := box.Counter("indexer")
	awaitServerState(t, box, "indexer", "busy")
	box.WantAlive(server)
	box.Release("indexer")
	box.AwaitDead(server)
}

func TestABusyServerKeepsItsSessionAwake(t *testing.T) {
	t.Parallel()
	for _, quirk := range []string{"listen", "work"} {
		steps.WhileParking(t, quirk, rig.Real, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(rig.Launch{Args: []string{rig.MCPConfig(counters(box, "active "+quirk))}}, "hello")
			host.Result()
			claude, server := host.Claude(), box.Counter("active")
			steps.AwaitPSField(t, box, "cannot_park", "the MCP server active is busy")
			box.WantAlive(claude, server)
		})
	}
	steps.WhileParking(t, "but not the start of npx", rig.Real, func(t *testing.T, box *rig.Sandbox) {
		host := box.Open(rig.Launch{Args: []string{rig.MCPConfig(rig.Object{"files": box.PublicServers()["files"]})}}, "hello")
		host.Result()
		box.AwaitState(host.Process, "parked")
		if slices.ContainsFunc(box.Records("state"), func(record rig.Message) bool { return strings.Contains(record.Get("why").Str, "starting") }) {
			t.Error("the log tells of a server's start")
		}
	})
}
