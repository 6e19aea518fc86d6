package editor

import (
	"io"
	"os"
	"strings"
	"syscall"
	"testing"
)

func openAndSet(t *testing.T, path string) *File {
	t.Helper()
	file, err := Open(path)
	must(t, err)
	_, err = file.Set(WrapperKey, "/leash")
	must(t, err)
	return file
}

func TestSaveReplacesTheFileWholeAndKeepsItsModeAndOwner(t *testing.T) {
	path := t.TempDir() + "/settings.json"
	must(t, os.WriteFile(path, []byte("{}"), 0o600))
	must(t, os.Chmod(path, 0o660))
	owner := os.Getuid()
	if owner == 0 {
		owner = 12345
		must(t, os.Chown(path, owner, owner))
	}
	reader, err := os.Open(path)
	must(t, err)
	defer reader.Close()

	must(t, openAndSet(t, path).Save())

	if seen, _ := io.ReadAll(reader); string(seen) != "{}" {
		t.Errorf("a reader that had the file open saw %q", seen)
	}
	info, err := os.Stat(path)
	must(t, err)
	if uid := int(info.Sys().(*syscall.Stat_t).Uid); info.Mode() != 0o660 || uid != owner {
		t.Errorf("mode %v, owner %d", info.Mode(), uid)
	}
}

func TestSaveWritesThroughLinksEvenToAMissingFile(t *testing.T) {
	root := t.TempDir()
	must(t, os.MkdirAll(root+"/dotfiles/code", 0o755))
	must(t, os.Symlink("dotfiles/code", root+"/User"))
	must(t, os.Symlink("../second-link", root+"/User/settings.json"))
	must(t, os.Symlink(root+"/dotfiles/real.json", root+"/dotfiles/second-link"))

	must(t, openAndSet(t, root+"/User/settings.json").Save())

	if wrapper, err := (Editor{SettingsPath: root + "/dotfiles/real.json"}).Settings(WrapperKey); len(wrapper) != 1 || wrapper[0].Value != "/leash" {
		t.Errorf("the file behind the links has the wrapper %q, %v", wrapper, err)
	}
}

func TestSaveDoesNotOverwriteWhatTheEditorJustWrote(t *testing.T) {
	path := t.TempDir() + "/settings.json"
	file := openAndSet(t, path)
	must(t, os.WriteFile(path, []byte(`{"a":1}`), 0o644))
	err := file.Save()
	if content, _ := os.ReadFile(path); err == nil || string(content) != `{"a":1}` {
		t.Errorf("error %v, content %q", err, content)
	}
}

func TestOpenDoesNotWaitOnAFIFO(t *testing.T) {
	path := t.TempDir() + "/settings.json"
	must(t, syscall.Mkfifo(path, 0o644))
	if _, err := Open(path); err == nil || !strings.Contains(err.Error(), "not a regular file") {
		t.Errorf("got %v", err)
	}
}
