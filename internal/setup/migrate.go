package setup

import (
	"path/filepath"
	"slices"

	"claude-leash/internal/setup/editor"
	"claude-leash/internal/userfile"
)

// misplaced finds what an earlier release wrote for this editor in a file that it does not read: code-server's
// User/settings.json.
func (r record) misplaced(found editor.Editor) []fileRecord {
	if found.Name != editor.CodeServer {
		return nil
	}
	path := filepath.Join(filepath.Dir(filepath.Dir(found.SettingsPath)), "User", "settings.json")
	return slices.DeleteFunc(slices.Clone(r.Files), func(entry fileRecord) bool {
		return entry.Editor != editor.CodeServer || entry.Path != path || userfile.Same(path, found.SettingsPath)
	})
}

// modeIn is the permission mode that the user chose to keep then, or has written in its place since.
func modeIn(history []fileRecord) PermissionMode {
	for _, entry := range history {
		if slices.ContainsFunc(entry.Edits, func(edit editor.Edit) bool { return edit.Key == editor.PermissionModeKey }) {
			if file, err := editor.Open(entry.Path); err == nil {
				return PermissionMode(file.Get(editor.PermissionModeKey))
			}
		}
	}
	return ""
}

// revertMisplaced undoes one file's history, and drops it from the record.
func (o *operation) revertMisplaced(history []fileRecord) Step {
	step := o.revertFile(history)
	if step.Outcome == Failed {
		return step
	}
	o.record.Files = slices.DeleteFunc(slices.Clone(o.record.Files), func(entry fileRecord) bool {
		return entry.Editor == history[0].Editor && entry.Path == history[0].Path
	})
	return o.perform(step, func() error { return o.record.save(o.recordPath()) })
}
