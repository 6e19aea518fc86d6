// Package editor knows where VS Code and its relatives keep their settings, and edits those files sparingly.
package editor

import (
	"os"
	"path/filepath"
	"slices"
)

// Key names a setting, as section.name.
type Key string

// The settings of the Claude Code extension that concern the leash.
const (
	WrapperKey        Key = "claudeCode.claudeProcessWrapper"
	PermissionModeKey Key = "claudeCode.initialPermissionMode"
)

// Account is what decides where a user's editors keep their settings.
type Account struct {
	GOOS       string
	Home       string
	ConfigHome string // $XDG_CONFIG_HOME or its default
	DataHome   string // $XDG_DATA_HOME or its default
}

// Editor is an editor that has run in this account. Its settings file, and that file's folder, may not exist yet.
type Editor struct {
	Name         string
	SettingsPath string
}

// Find lists the editors whose own folder exists.
func Find(account Account) []Editor {
	var found []Editor
	look := func(name, folder, settingsFolder string) {
		editor := Editor{name, filepath.Join(folder, settingsFolder, "settings.json")}
		if info, err := os.Stat(folder); err == nil && info.IsDir() && !slices.Contains(found, editor) {
			found = append(found, editor)
		}
	}
	// An editor started from the desktop does not see XDG variables set in a shell's rc file, so the defaults count too.
	desktopRoots := []string{account.ConfigHome, filepath.Join(account.Home, ".config")}
	if account.GOOS == "darwin" {
		desktopRoots = []string{filepath.Join(account.Home, "Library", "Application Support")}
	}
	for _, app := range []struct{ name, desktop, server string }{
		{"VS Code", "Code", ".vscode-server"},
		{"VS Code Insiders", "Code - Insiders", ".vscode-server-insiders"},
		{"Cursor", "Cursor", ".cursor-server"},
		{"VSCodium", "VSCodium", ".vscodium-server"},
	} {
		for _, root := range desktopRoots {
			look(app.name, filepath.Join(root, app.desktop), "User")
		}
		look(app.name+" (remote)", filepath.Join(account.Home, app.server), "data/Machine")
	}
	for _, root := range []string{account.DataHome, filepath.Join(account.Home, ".local", "share")} {
		look("code-server", filepath.Join(root, "code-server"), "User")
	}
	return found
}

// Wrapper is the process wrapper that the editor has set, or "". An error names the file, and the line if it has one.
func (e Editor) Wrapper() (string, error) {
	file, err := Open(e.SettingsPath)
	if err != nil {
		return "", err
	}
	return file.Get(WrapperKey), nil
}
