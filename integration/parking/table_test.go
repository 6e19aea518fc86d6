package parking

import (
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/internal/claude/cmdline"
	"claude-leash/internal/claude/table"
	"claude-leash/lifecycle"
)

// namesIn returns the first group of each match. It fails unless a name that is sure to be there is among them.
func namesIn(t *testing.T, text, pattern, sure string) (names []string) {
	t.Helper()
	for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(text, -1) {
		names = append(names, match[1])
	}
	if !slices.Contains(names, sure) {
		t.Fatalf("%s finds %q, which lacks %s", pattern, names, sure)
	}
	return names
}

// A newer claude or SDK fails this test until someone has decided what a wake does about its additions.
func TestTheWakeTableHasARowForAllThatClaudeOffers(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	sdkFile := func(name string) string {
		content, err := os.ReadFile(filepath.Join(rig.ModuleRoot(t), "integration", "real", "node_modules", "@anthropic-ai", "claude-agent-sdk", name))
		rig.Check(t, err)
		return string(content)
	}
	code, declarations := sdkFile("sdk.mjs"), sdkFile("sdk.d.ts")
	options, subcommands, _ := strings.Cut(box.Exec(rig.Program{Argv: []string{box.Claude, "--help"}}).Stdout, "\nCommands:\n")

	var names []string
	for _, spellings := range namesIn(t, options, `(?m)^  (-[-\w]+(?:, -[-\w]+)*)`, "-r, --resume") {
		names = append(names, strings.Split(spellings, ", ")...)
	}
	notForClaude := []string{"--ignore-submodules", "--no-optional-locks", "--porcelain", "--untracked-files"} // git's
	for _, flag := range namesIn(t, code, `"(--[a-zA-Z][-a-zA-Z]+)["=]`, "--args-from-env") {
		if !slices.Contains(notForClaude, flag) {
			names = append(names, flag)
		}
	}
	notRequests := []string{"success", "error", "informational", "mirror_error", "checkpoint_done", "control_request_progress"}
	for _, subtype := range namesIn(t, code, `subtype:"(\w+)"`, "set_cwd") {
		if !slices.Contains(notRequests, subtype) {
			names = append(names, subtype)
		}
	}
	union := regexp.MustCompile(`type SDKControlRequestInner = [^;]+`).FindString(declarations)
	for _, name := range namesIn(t, union, `[=|] (\w+)`, "SDKControlInitializeRequest") {
		names = append(names, regexp.MustCompile(`(?s)type ` + name + ` = \{.*?subtype: '(\w+)'`).FindStringSubmatch(declarations)[1])
	}
	host := box.Start(rig.Launch{Bare: true})
	for _, command := range host.Call("initialize", nil).Get("response.response.commands.#(builtin==true)#").Array() {
		for _, name := range append(command.Get("aliases").Array(), command.Get("name")) {
			names = append(names, "/"+name.Str)
		}
	}
	if !slices.Contains(names, "/clear") {
		t.Fatalf("claude lists no built-in commands")
	}
	host.Prompt("hello")
	for _, tool := range host.Await("system/init").Get("tools").Array() {
		names = append(names, tool.Str)
	}
	slices.Sort(names)
	for _, name := range slices.Compact(names) {
		if !table.Has(name) {
			t.Errorf("internal/claude/table has no row for %s", name)
		}
	}

	for _, spellings := range namesIn(t, subcommands, `(?m)^  ([a-z][-a-z|]+)`, "doctor") {
		for name := range strings.SplitSeq(spellings, "|") {
			if cmdline.Parse([]string{"claude", name, "--input-format=stream-json"}).Mode(nil, false) != lifecycle.Command {
				t.Errorf("the subcommand %s is taken for a prompt", name)
			}
		}
	}
}
