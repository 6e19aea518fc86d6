package hosts

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// putBrokenClaudeOnPath stands for one that is too old for the SDK.
func putBrokenClaudeOnPath(t *testing.T, box *rig.Sandbox) {
	rig.Check(t, os.Remove(filepath.Join(box.Bin, "claude")))
	box.WriteFile(filepath.Join(box.Bin, "claude"), "#!/bin/sh\necho the claude on PATH\nexit 1\n", 0o755)
}

// setUpZed returns the variables that Zed gives its adapter after setup.
func setUpZed(t *testing.T, box *rig.Sandbox) rig.Env {
	settings := filepath.Join(box.Home, ".config", "zed", "settings.json")
	box.WriteFile(settings, `{"agent_servers": {"claude-acp": {"type": "registry"}}}`, 0o644)
	steps.WantStatus(t, box.Verb("setup", "--zed"), 0)
	env := rig.Env{}
	for name, value := range gjson.Get(steps.TextOfFile(t, settings), "agent_servers.claude-acp.env").Map() {
		env[name] = value.Str
	}
	return env
}

func TestTheDocsSDKRecipeRunsTheBundledClaudeOnTheLeash(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	putBrokenClaudeOnPath(t, box)
	rig.Check(t, os.Symlink(box.Leash, filepath.Join(box.Bin, "claude-leash")))
	rig.Check(t, os.Symlink(filepath.Join(rig.ModuleRoot(t), "integration", "real", "node_modules"), box.Path("node_modules")))
	_, recipe, _ := strings.Cut(steps.TextOfFile(t, filepath.Join(rig.ModuleRoot(t), "docs", "how-to", "setup.md")), "```js\n")
	recipe, _, _ = strings.Cut(recipe, "```")
	box.WriteFile(box.Path("recipe.mjs"), recipe, 0o644)

	defer box.TakeStartSlot()()
	if result := box.Exec(rig.Program{Argv: []string{rig.Tool(t, "node"), box.Path("recipe.mjs")}}); result != (rig.Result{Stdout: "success\n"}) {
		t.Fatalf("%+v", result)
	}
	box.AwaitOnly()
	steps.WantWords(t, box.Verb("log", "--json").Stdout, `"exited"`)
}

func TestZedsAdapterKeepsItsOwnClaudeThroughAParkAndAWake(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	putBrokenClaudeOnPath(t, box)
	box.Leash = setUpZed(t, box)["CLAUDE_CODE_EXECUTABLE"]
	adapter := box.StartACP()
	chat := adapter.NewChat("mcp")
	adapter.Ask(chat, rig.Say("one"))
	rig.Eventually(t, "the chat to park", func() bool { return box.Verb("park", chat).Exit == rig.Exit{} })
	if got := adapter.Ask(chat, rig.Say("two")); got != "two" {
		t.Errorf("after the wake, the chat says %q", got)
	}
}

func TestTheLeashFindsTheClaudeThatAnAdapterBundles(t *testing.T) {
	t.Parallel()
	const (
		sdk    = "node_modules/@anthropic-ai/claude-agent-sdk"
		script = "node_modules/@agentclientprotocol/claude-agent-acp/dist/index.js"
		// The exit keeps the shell alive as the leash's parent.
		adapter = `"$CLAUDE_CODE_EXECUTABLE" --version; exit`
	)
	native := sdk + "-" + runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1) + "/claude"
	nested := "node_modules/@agentclientprotocol/claude-agent-acp/"
	for name, c := range map[string]struct {
		claudes []string // the first is wanted
		sdk     string
		argv    []string
		env     rig.Env
		want    string
	}{
		"npm":            {claudes: []string{native}, sdk: sdk, argv: []string{"sh", "-e", "adapter-link"}},
		"nested SDK":     {claudes: []string{nested + native, native}, sdk: nested + sdk, argv: []string{"sh", script}},
		"one binary":     {claudes: []string{"claude"}, sdk: sdk, argv: []string{"./claude-agent-acp", "-c", adapter}},
		"none bundled":   {sdk: sdk, argv: []string{"sh", script}, want: "the claude on PATH"},
		"another parent": {claudes: []string{native}, sdk: sdk, argv: []string{"sh", "other.js"}, want: "the claude on PATH"},
		"the user's choice": {
			claudes: []string{"chosen", native}, sdk: sdk, argv: []string{"sh", script}, env: rig.Setting("claude", "./chosen"),
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := rig.New(t, rig.StandIn)
			putBrokenClaudeOnPath(t, box)
			inProject := func(name string) string { return filepath.Join(box.Project, name) }
			for _, path := range c.claudes {
				box.WriteFile(inProject(path), "#!/bin/sh\necho "+path+"\n", 0o755)
			}
			box.WriteFile(inProject(c.sdk+"/package.json"), "{}", 0o644)
			box.WriteFile(inProject(script), adapter, 0o644)
			box.WriteFile(inProject("other.js"), adapter, 0o644)
			box.WriteFile(inProject("claude-agent-acp"), steps.TextOfFile(t, rig.Tool(t, "bash")), 0o755)
			rig.Check(t, os.Symlink(script, inProject("adapter-link")))
			if c.want == "" {
				c.want = c.claudes[0]
			}
			got := box.Exec(rig.Program{Argv: append([]string{rig.Tool(t, "env")}, c.argv...), Env: setUpZed(t, box).With(c.env)})
			if got.Stdout != c.want+"\n" {
				t.Errorf("want %s, got %+v", c.want, got)
			}
		})
	}
}
