package setup

import (
	"os"
	"slices"
	"strings"
	"testing"

	"claude-leash/internal/setup/editor"
)

const zedSettings = ".config/zed/settings.json"

func (a account) expectHosts(want ...string) []Host {
	a.Helper()
	hosts := a.EditorHosts()
	var got []string
	for _, host := range hosts {
		got = append(got, host.Name+": "+string(host.Protection))
	}
	if !slices.Equal(got, want) {
		a.Fatalf("got %q, want %q", got, want)
	}
	return hosts
}

func TestZedGetsTheVariableInItsClaudeAgent(t *testing.T) {
	for name, agent := range map[string]string{
		"no env":          `{"type": "registry"}`,
		"on many lines":   "{\r\n\t\"type\": \"registry\", // c\r\n}",
		"an empty env":    `{"type": "registry", "env": {}}`,
		"a null env":      `{"type": "registry", "env": null}`,
		"other variables": `{"env": {"A": "b"}, "type": "registry"}`,
	} {
		t.Run(name, func(t *testing.T) {
			a := newAccount(t)
			a.Mode, a.Zed = "plan", true
			text := `{"agent_servers": {"other": {"env": {}}, "claude-acp": ` + agent + `}}`
			a.write(zedSettings, text)
			before := a.snapshot()
			a.expectHosts("VS Code: unprotected", "Zed: unprotected")
			a.expect(a.Apply, Edited, Edited, Linked)
			a.expectHosts("VS Code: protected", "Zed: protected")
			if got := a.read(zedSettings); !strings.HasPrefix(got, `{"agent_servers": {"other": {"env": {}}, "claude-acp": {`) ||
				strings.Count(got, `"env"`) != 2 || !strings.Contains(got, `"CLAUDE_CODE_EXECUTABLE": "`+a.Leash+`"`) {
				t.Errorf("got %s", got)
			}
			a.expect(a.Undo, Reverted, Reverted, Deleted)
			a.expectUnchangedSince(before)

			a.expect(a.Apply, Edited, Edited, Linked)
			a.write(zedSettings, "// edited since\n"+a.read(zedSettings))
			a.expect(a.Undo, Reverted, Reverted, Deleted)
			compact := strings.NewReplacer(" ", "", "\n", "").Replace
			if got := a.read(zedSettings); compact(got) != compact("// edited since\n"+text) {
				t.Errorf("after the user's edit, undo left %q", got)
			}
		})
	}
}

func TestZedIsEditedOnlyOnRequestAndThenFollowsTheLeash(t *testing.T) {
	a := newAccount(t)
	a.write(zedSettings, `{"agent_servers": {"claude-acp": {"type": "registry"}}}`)
	a.expect(a.Apply, Edited, Linked)
	if zed := a.expectHosts("VS Code: protected", "Zed: unprotected")[1]; !zed.Manual || !strings.Contains(zed.Advice, "--zed") {
		t.Errorf("got %+v", zed)
	}
	a.Zed = true
	a.expect(a.Apply, AlreadySet, Edited, AlreadySet)
	a.Zed, a.Leash = false, a.write("usr/claude-leash", "")
	a.expect(a.Apply, Edited, Edited, Linked)
}

func TestZedKeepsAClaudeThatTheUserChose(t *testing.T) {
	a := newAccount(t)
	a.write(zedSettings, `{"agent_servers": {"claude-acp": {"env": {"CLAUDE_CODE_EXECUTABLE": "/opt/claude"}}}}`)
	if err := a.expect(a.Apply, Edited, Failed, Linked)[1].Err; !strings.Contains(err.Error(), "CLAUDE_LEASH_CLAUDE") {
		t.Error(err)
	}
}

func TestEachProfileWithItsOwnSettingsIsSetUp(t *testing.T) {
	a := newAccount(t)
	a.write(".config/Code/User/globalStorage/storage.json", `{"userDataProfiles": [
		{"name": "Work", "location": "-1a2b"},
		{"name": "Old", "location": {"scheme": "file", "path": "/somewhere/profiles/3c4d"}},
		{"name": "Shares settings", "location": "5e6f", "useDefaultFlags": {"settings": true}},
		{"name": "Deleted", "location": "7a8b"},
		{"name": "Outside", "location": "../.."}]}`)
	for _, folder := range []string{"-1a2b", "3c4d", "5e6f"} {
		a.must(os.MkdirAll(a.path(".config/Code/User/profiles/"+folder), 0o755))
	}
	before := a.snapshot()
	a.expectHosts("VS Code: unprotected", "VS Code, profile Work: unprotected", "VS Code, profile Old: unprotected")
	a.expect(a.Apply, Edited, Edited, Edited, Linked)
	a.expectSetting(".config/Code/User/profiles/-1a2b/settings.json", editor.WrapperKey, a.Leash)
	a.expect(a.Undo, Reverted, Deleted, Deleted, Deleted)
	a.expectUnchangedSince(before)

	a.write(codeSettings, `{"workbench.settings.applyToAllProfiles": ["claudeCode.claudeProcessWrapper"]}`)
	a.expectHosts("VS Code: unprotected")
}

func TestHostsThatSetupCannotEditAreToldWhatToSet(t *testing.T) {
	a := newAccount(t)
	flatpak := a.write(".var/app/com.visualstudio.code/config/Code/User/settings.json", "{}")
	a.write(zedSettings, `{"theme": "One Dark"}`)
	a.write(".config/JetBrains/GoLand/options", "")
	a.write(".config/nvim/init.lua", "")
	a.expect(a.Apply, Edited, Linked)
	hosts := a.expectHosts("VS Code: protected", "VS Code (Flatpak): unprotected", "Zed: unknown", "JetBrains: unknown", "Neovim: unknown")
	for i, want := range []string{flatpak, "add the Claude agent", `"Claude command" to ` + a.LinkPath(), `terminal_cmd = "` + a.LinkPath()} {
		if host := hosts[i+1]; !host.Manual || !strings.Contains(host.Advice, want) {
			t.Errorf("%+v lacks %s", host, want)
		}
	}
}
