package claude

import (
	"path/filepath"
	"slices"
	"strings"

	"claude-leash/internal/proc"
)

// To resume from a sessionStore, the SDK gives claude a temporary config folder, and names the user's own in a variable.
const (
	temporaryConfigPrefix = "claude-resume-"
	userConfigVariable    = "CLAUDE_SECURESTORAGE_CONFIG_DIR"
)

// UserConfigFolderOf is ConfigFolderOf, but looks past a temporary folder of the SDK's to the one that it stands for.
func UserConfigFolderOf(env proc.Env) ConfigFolder {
	folder := ConfigFolderOf(env)
	named := slices.ContainsFunc(env, func(entry string) bool { return strings.HasPrefix(entry, userConfigVariable+"=") })
	if !named || !strings.HasPrefix(filepath.Base(string(folder)), temporaryConfigPrefix) {
		return folder
	}
	// An empty value stands for the default folder.
	return ConfigFolderOf(proc.Env{"CLAUDE_CONFIG_DIR=" + env.Get(userConfigVariable), "HOME=" + env.Get("HOME")})
}

// TemporaryConfigFolders lists the SDK's temporary config folders below a folder for temporary files.
func TemporaryConfigFolders(below string) (folders []ConfigFolder) {
	const pattern = temporaryConfigPrefix + "*"
	paths, _ := filepath.Glob(filepath.Join(below, pattern, ".claude", pattern))
	for _, path := range paths {
		folders = append(folders, ConfigFolder(path))
	}
	return folders
}
