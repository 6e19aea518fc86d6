// Package editor knows where editors keep their settings, and edits those files sparingly.
package editor

import (
	"os"
	"path/filepath"
	"slices"
)

// CodeServer is the name of that editor, here and in setup's record.
const CodeServer = "code-server"

// Account is what decides where a user's editors keep their settings.
type Account struct {
	GOOS       string
	Home       string
	ConfigHome string // $XDG_CONFIG_HOME or its default
	DataHome   string // $XDG_DATA_HOME or its default
}

// Editor is an editor that has run in this account, or one of its profiles. Its settings file, and that file's
// folder, may not exist yet.
type Editor struct {
	Name         string
	SettingsPath string
	Key          Key // the setting that names the leash
}

// family is VS Code and its forks, each with its folder on a desktop and on a remote machine.
var family = []struct{ name, desktop, server string }{
	{"VS Code", "Code", ".vscode-server"},
	{"VS Code Insiders", "Code - Insiders", ".vscode-server-insiders"},
	{"Code - OSS", "Code - OSS", ".vscode-server-oss"},
	{"Cursor", "Cursor", ".cursor-server"},
	{"VSCodium", "VSCodium", ".vscodium-server"},
	{"Windsurf", "Windsurf", ".windsurf-server"},
}

// An editor started from the desktop does not see XDG variables set in a shell's start-up file, so the defaults
// count too.
func (a Account) configRoots() []string {
	return slices.Compact([]string{a.ConfigHome, filepath.Join(a.Home, ".config")})
}

func (a Account) dataRoots() []string {
	return slices.Compact([]string{a.DataHome, filepath.Join(a.Home, ".local", "share")})
}

func (a Account) desktopRoots() []string {
	if a.GOOS == "darwin" {
		return []string{filepath.Join(a.Home, "Library", "Application Support")}
	}
	return a.configRoots()
}

// Find lists the editors that setup can point at the leash.
func Find(account Account) []Editor {
	var found []Editor
	// The wrapper is a machine setting, which a remote window does not read from the User folder.
	remote := func(name, folder, settingsFolder string) {
		if isFolder(folder) {
			found = append(found, Editor{name, filepath.Join(folder, settingsFolder, settingsName), WrapperKey})
		}
	}
	for _, app := range family {
		for _, root := range account.desktopRoots() {
			found = append(found, desktop(app.name, filepath.Join(root, app.desktop))...)
		}
		remote(app.name+" (remote)", filepath.Join(account.Home, app.server), "data/Machine")
	}
	remote("Codespaces", filepath.Join(account.Home, ".vscode-remote"), "data/Machine")
	for _, root := range account.dataRoots() {
		remote(CodeServer, filepath.Join(root, "code-server"), "Machine")
	}
	for _, root := range account.configRoots() {
		found = append(found, zed(root)...)
	}
	return found
}

// Flatpaks lists the editors that run in a Flatpak sandbox, which may not see the leash.
func Flatpaks(account Account) []Editor {
	var found []Editor
	apps := filepath.Join(account.Home, ".var", "app")
	entries, _ := os.ReadDir(apps)
	for _, entry := range entries {
		root := filepath.Join(apps, entry.Name(), "config")
		for _, app := range family {
			found = append(found, desktop(app.name, filepath.Join(root, app.desktop))...)
		}
		found = append(found, zed(root)...)
	}
	for i := range found {
		found[i].Name += " (Flatpak)"
	}
	return found
}

func desktop(name, folder string) []Editor {
	if !isFolder(folder) {
		return nil
	}
	main := filepath.Join(folder, "User", settingsName)
	found := []Editor{{name, main, WrapperKey}}
	for _, profile := range profiles(main) {
		found = append(found, Editor{name + ", profile " + profile.name, profile.settingsPath, WrapperKey})
	}
	return found
}

// zed leaves out a Zed that has no Claude agent, because an entry in its settings would install one.
func zed(root string) []Editor {
	path := filepath.Join(root, "zed", settingsName)
	if file, err := Open(path); !isFolder(root, "zed") || err == nil && file.Get(zedAgentKey) == "" {
		return nil
	}
	return []Editor{{"Zed", path, ZedExecutableKey}}
}

func hasFolder(roots []string, name string) bool {
	return slices.ContainsFunc(roots, func(root string) bool { return isFolder(root, name) })
}

// HasZed reports whether Zed has run, with or without a Claude agent.
func (a Account) HasZed() bool { return hasFolder(a.configRoots(), "zed") }

// HasJetBrains reports whether one of those IDEs has run.
func (a Account) HasJetBrains() bool { return hasFolder(a.desktopRoots(), "JetBrains") }

// HasNeovim reports whether Neovim has a configuration.
func (a Account) HasNeovim() bool { return hasFolder(a.configRoots(), "nvim") }

// Wrapper is the program that the editor starts in place of claude, or "". An error names the file, and the line if
// it has one.
func (e Editor) Wrapper() (string, error) {
	file, err := Open(e.SettingsPath)
	if err != nil {
		return "", err
	}
	return file.Get(e.Key), nil
}
