package state

import (
	"os"
	"path/filepath"

	"claude-leash/internal/claude"
)

// FailedTrims holds an empty file for each version of claude on which a trimmed MCP server did not come back.
func (f Folder) FailedTrims() string { return f.join("no-trim") }

// NoteTrimsFail adds a version.
func (f Folder) NoteTrimsFail(version claude.Version) error {
	if err := os.MkdirAll(f.FailedTrims(), 0o700); err != nil {
		return err
	}
	return os.WriteFile(filepath.Join(f.FailedTrims(), version.String()), nil, 0o600)
}

// TrimsFail reports whether the version has been added.
func (f Folder) TrimsFail(version claude.Version) bool {
	_, err := os.Stat(filepath.Join(f.FailedTrims(), version.String()))
	return err == nil
}
