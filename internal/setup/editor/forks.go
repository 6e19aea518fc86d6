package editor

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// fork is VS Code or a fork of it, with its folder on a desktop and on a remote machine.
type fork struct{ name, desktop, server string }

// knownForks are found as soon as their folder exists. Any other is found by what its folder holds.
var knownForks = []fork{
	{"VS Code", "Code", ".vscode-server"},
	{"VS Code Insiders", "Code - Insiders", ".vscode-server-insiders"},
	{"Code - OSS", "Code - OSS", ".vscode-server-oss"},
	{"Cursor", "Cursor", ".cursor-server"},
	{"VSCodium", "VSCodium", ".vscodium-server"},
	{"Windsurf", "Windsurf", ".windsurf-server"},
	{"Devin", "Devin", ".devin-server"},
	{"Kiro", "Kiro", ".kiro-server"},
	{"Antigravity", "Antigravity", ".antigravity-server"},
}

const codespacesFolder = ".vscode-remote"

// desktops lists the forks that have a folder in root, each with its profiles.
func desktops(root string) []Editor {
	var found []Editor
	add := func(name, folder string) {
		main := filepath.Join(root, folder, "User", settingsName)
		found = append(found, Editor{name, main, WrapperKey})
		for _, profile := range profiles(main) {
			found = append(found, Editor{name + ", profile " + profile.name, profile.settingsPath, WrapperKey})
		}
	}
	for _, known := range knownForks {
		if isFolder(root, known.desktop) {
			add(known.name, known.desktop)
		}
	}
	for _, folder := range namesIn(root) {
		// The file system may ignore letter case.
		isKnown := slices.ContainsFunc(knownForks, func(known fork) bool {
			return strings.EqualFold(known.desktop, folder) && isFolder(root, known.desktop)
		})
		if !isKnown && holdsUserData(root, folder) {
			add(folder, folder)
		}
	}
	return found
}

// servers lists the forks that have run a remote window here. Such a window reads the wrapper only from Machine.
func servers(home string) []Editor {
	var found []Editor
	add := func(name, folder string) {
		found = append(found, Editor{name, filepath.Join(home, folder, "data", "Machine", settingsName), WrapperKey})
	}
	for _, known := range knownForks {
		if isFolder(home, known.server) {
			add(known.name+" (remote)", known.server)
		}
	}
	for _, folder := range namesIn(home) {
		name, hidden := strings.CutPrefix(folder, ".")
		switch {
		case !hidden, slices.ContainsFunc(knownForks, func(known fork) bool { return known.server == folder }):
		case folder == codespacesFolder && isFolder(home, folder):
			add("Codespaces", folder)
		case isFolder(home, folder, "data", "Machine"), holdsUserData(home, folder, "data"):
			add(strings.TrimSuffix(name, "-server")+" (remote)", folder)
		}
	}
	return found
}

// holdsUserData reports whether a folder has the storage that VS Code makes at its first start.
func holdsUserData(elements ...string) bool {
	return isFolder(append(elements, "User", "globalStorage")...)
}

func namesIn(folder string) []string {
	entries, _ := os.ReadDir(folder)
	names := make([]string, len(entries))
	for i, entry := range entries {
		names[i] = entry.Name()
	}
	return names
}
