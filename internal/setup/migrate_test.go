package setup

import (
	"os"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"

	"claude-leash/internal/setup/editor"
)

const (
	codeServerUser    = ".local/share/code-server/User/settings.json"
	codeServerMachine = ".local/share/code-server/Machine/settings.json"
)

// accountOfFirstRelease also returns the home as it was before that release's setup.
func accountOfFirstRelease(t *testing.T) (a account, before map[string]string) {
	a = newAccount(t)
	a.must(os.RemoveAll(a.path(".config")))
	a.write(codeServerUser, "// Mine.\n{\n\t\"editor.fontSize\": 15,\n}\n")
	a.write(".vscode-server/bin/server", "")
	before = a.snapshot()

	archive, err := txtar.ParseFile("testdata/first-release.txtar")
	a.must(err)
	for _, file := range archive.Files {
		a.write(file.Name, strings.ReplaceAll(string(file.Data), "/home/me", a.account.Home))
	}
	a.must(os.Mkdir(a.LinkFolder(), 0o755))
	a.must(os.Symlink("/opt/claude-leash", a.LinkPath()))
	return a, before
}

func TestTheFirstReleasesSetupIsUndoneExactly(t *testing.T) {
	a, before := accountOfFirstRelease(t)
	a.expect(a.Undo, Deleted, Reverted, Deleted)
	a.expectUnchangedSince(before)
}

func TestCodeServersSettingsMoveToTheFileThatWins(t *testing.T) {
	a, before := accountOfFirstRelease(t)
	if host := a.EditorHosts()[1]; host.Name != editor.CodeServer || host.Detail != "has a wrapper that is missing, /opt/claude-leash" {
		t.Errorf("got %+v", host)
	}
	dry, released := a, a.snapshot()
	dry.DryRun = true
	dry.expect(a.Apply, Edited, Edited, Reverted, Linked)
	a.expectUnchangedSince(released)

	a.expect(a.Apply, Edited, Edited, Reverted, Linked)
	a.expectSetting(codeServerMachine, editor.WrapperKey, a.Leash)
	a.expectSetting(codeServerMachine, editor.PermissionModeKey, "plan")
	if got := a.read(codeServerUser); strings.Contains(got, "claudeCode") {
		t.Errorf("User/settings.json is still %q", got)
	}
	a.expect(a.Apply, AlreadySet, AlreadySet, AlreadySet)
	a.expect(a.Undo, Deleted, Deleted, Deleted)
	a.expectUnchangedSince(before)
}

func TestAPermissionModeInCodeServersUserSettingsIsNotHidden(t *testing.T) {
	a := newAccount(t)
	a.Mode = "bypassPermissions"
	a.write(codeServerUser, `{"claudeCode.initialPermissionMode": "plan"}`)
	a.expect(a.Apply, Edited, Edited, Linked)
	a.expectSetting(codeServerMachine, editor.PermissionModeKey, "")
}
