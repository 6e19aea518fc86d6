package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

func TestFindKnowsEachSystemsFolders(t *testing.T) {
	home := t.TempDir()
	folders := []string{".vscode-server", ".vscode-server-insiders", ".cursor-server", ".vscodium-server",
		".vscode-server-oss", ".windsurf-server", ".vscode-remote",
		".local/share/code-server", "data/code-server", "config/Cursor"}
	for _, app := range []string{"Code", "Code - Insiders", "Code - OSS", "Cursor", "VSCodium", "Windsurf"} {
		folders = append(folders, ".config/"+app, "Library/Application Support/"+app)
	}
	for _, folder := range folders {
		must(t, os.MkdirAll(filepath.Join(home, folder), 0o755))
	}
	everywhere := []string{
		"VS Code (remote): .vscode-server/data/Machine",
		"VS Code Insiders (remote): .vscode-server-insiders/data/Machine",
		"Cursor (remote): .cursor-server/data/Machine",
		"VSCodium (remote): .vscodium-server/data/Machine",
		"Code - OSS (remote): .vscode-server-oss/data/Machine",
		"Windsurf (remote): .windsurf-server/data/Machine",
		"Codespaces: .vscode-remote/data/Machine",
		"code-server: data/code-server/Machine",
		"code-server: .local/share/code-server/Machine",
	}
	for goos, desktop := range map[string][]string{
		"linux": {
			"VS Code: .config/Code/User",
			"VS Code Insiders: .config/Code - Insiders/User",
			"Cursor: config/Cursor/User",
			"Cursor: .config/Cursor/User",
			"VSCodium: .config/VSCodium/User",
			"Code - OSS: .config/Code - OSS/User",
			"Windsurf: .config/Windsurf/User",
		},
		"darwin": {
			"VS Code: Library/Application Support/Code/User",
			"VS Code Insiders: Library/Application Support/Code - Insiders/User",
			"Cursor: Library/Application Support/Cursor/User",
			"VSCodium: Library/Application Support/VSCodium/User",
			"Code - OSS: Library/Application Support/Code - OSS/User",
			"Windsurf: Library/Application Support/Windsurf/User",
		},
	} {
		var got []string
		for _, found := range Find(Account{goos, home, home + "/config", home + "/data"}) {
			got = append(got, found.Name+": "+strings.TrimSuffix(strings.TrimPrefix(found.SettingsPath, home+"/"), "/settings.json"))
		}
		want := slices.Concat(desktop, everywhere)
		slices.Sort(got)
		slices.Sort(want)
		if !slices.Equal(got, want) {
			t.Errorf("%s:\n got %q\nwant %q", goos, got, want)
		}
	}
}

func TestFindListsAnEditorOnceAndOnlyIfItHasRun(t *testing.T) {
	home := t.TempDir()
	must(t, os.MkdirAll(home+"/.config/Code", 0o755))
	must(t, os.WriteFile(home+"/.config/Cursor", nil, 0o644))
	got := Find(Account{"linux", home, home + "/.config", home + "/.local/share"})
	if want := []Editor{{"VS Code", home + "/.config/Code/User/settings.json", WrapperKey}}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestFindKnowsANewForkByWhatItsFolderHolds(t *testing.T) {
	home := t.TempDir()
	for _, folder := range []string{
		".config/Devin", ".config/Kiro", ".config/Antigravity", ".devin-server",
		".config/Next Fork/User/globalStorage", ".next-server/data/Machine", ".other/data/User/globalStorage",
		".config/sublime-text/Packages/User", ".config/Game/User", ".postgres-server/data/base", "backup/data/Machine",
	} {
		must(t, os.MkdirAll(filepath.Join(home, folder), 0o755))
	}
	var got []string
	for _, found := range Find(Account{"linux", home, home + "/.config", home + "/.local/share"}) {
		got = append(got, found.Name+": "+strings.TrimPrefix(filepath.Dir(found.SettingsPath), home+"/"))
	}
	want := []string{
		"Devin: .config/Devin/User", "Kiro: .config/Kiro/User", "Antigravity: .config/Antigravity/User", "Next Fork: .config/Next Fork/User",
		"Devin (remote): .devin-server/data/Machine", "next (remote): .next-server/data/Machine", "other (remote): .other/data/Machine",
	}
	if !slices.Equal(got, want) {
		t.Errorf("\n got %q\nwant %q", got, want)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
