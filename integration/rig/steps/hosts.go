package steps

import (
	"os"
	"path/filepath"
	"testing"

	"claude-leash/integration/rig"
)

func PlaceLink(t *testing.T, target, path string) string {
	t.Helper()
	rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	rig.Check(t, os.Symlink(target, path))
	return path
}
