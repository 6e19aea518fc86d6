package setup

import (
	"os"
	"strings"
	"testing"
)

func newShellAccount(t *testing.T) account {
	a := newAccount(t)
	a.must(os.RemoveAll(a.path(".config")))
	a.Shell = true
	return a
}

func TestUndoRestoresTheStartupFiles(t *testing.T) {
	a := newShellAccount(t)
	a.write("dotfiles/bashrc", "alias ll='ls -l'")
	a.must(os.Symlink("dotfiles/bashrc", a.path(".bashrc")))
	a.write(".zshrc", "")
	a.write(".config/fish/config.fish", "# mine\r\n\r\n")
	before := a.snapshot()

	a.expect(a.Apply, Linked, PathAdded, PathAdded, PathAdded, PathAdded, PathAdded)
	after := a.snapshot()
	a.expect(a.Apply, AlreadySet, AlreadySet, AlreadySet, AlreadySet, AlreadySet, AlreadySet)
	a.expectUnchangedSince(after)

	a.Leash = a.write("opt/claude-leash", "")
	a.expect(a.Apply, Linked, PathAdded, PathAdded, PathAdded, PathAdded, PathAdded)
	a.must(os.RemoveAll(a.path("opt")))
	a.expect(a.Undo, PathRemoved, Deleted, PathRemoved, Deleted, PathRemoved, Deleted)
	a.expectUnchangedSince(before)
}

func TestOnlyTheProfileThatBashReadsIsEdited(t *testing.T) {
	for _, profiles := range [][]string{{".bash_profile", ".bash_login", ".profile"}, {".bash_login", ".profile"}, {".profile"}} {
		a := newShellAccount(t)
		for _, name := range profiles {
			a.write(name, "")
		}
		if steps := a.expect(a.Apply, Linked, PathAdded, PathAdded); steps[2].Path != a.path(profiles[0]) {
			t.Errorf("of %q, setup edited %s", profiles, steps[2].Path)
		}
	}
}

func TestASecondSetupMovesItsLinesBelowAnInstallers(t *testing.T) {
	a := newShellAccount(t)
	const mine, installers = "# mine", "PATH=/opt/node/bin:$PATH\n"
	a.write(".bashrc", mine)
	a.expect(a.Apply, Linked, PathAdded, PathAdded)
	lines := strings.TrimPrefix(a.read(".bashrc"), mine+"\n")
	a.write(".bashrc", a.read(".bashrc")+installers)

	a.expect(a.Apply, AlreadySet, PathAdded, AlreadySet)
	if got, want := a.read(".bashrc"), mine+"\n"+installers+lines; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	a.expect(a.Undo, Deleted, PathRemoved, Deleted)
	if got := a.read(".bashrc"); got != mine+"\n"+installers {
		t.Errorf("undo left %q", got)
	}
}

func TestUndoFindsItsLinesWithoutTheRecord(t *testing.T) {
	a := newShellAccount(t)
	a.write(".bashrc", "# mine\n")
	a.write(".profile", "# mine\n")
	a.expect(a.Apply, Linked, PathAdded, PathAdded)
	a.must(os.RemoveAll(a.path(".local")))
	a.expect(a.Undo, PathRemoved, PathRemoved)
	if got := a.read(".bashrc") + a.read(".profile"); got != "# mine\n# mine\n" {
		t.Errorf("undo left %q", got)
	}
}

func TestAReadOnlyStartupFileIsLeftAndItsUndoCanBeTriedAgain(t *testing.T) {
	a := newShellAccount(t)
	a.must(os.Chmod(a.write(".bashrc", "# generated"), 0o444))
	a.must(os.Chmod(a.write(".profile", "# mine"), 0o644))
	before := a.snapshot()
	a.expect(a.Apply, Linked, Failed, PathAdded)
	a.must(os.Chmod(a.path(".profile"), 0o444))
	a.expect(a.Undo, Failed, Deleted)
	a.must(os.Chmod(a.path(".profile"), 0o644))
	a.expect(a.Undo, PathRemoved)
	a.expectUnchangedSince(before)
}

func TestAnUnknownShellIsToldWhatToPutOnPath(t *testing.T) {
	a := newShellAccount(t)
	a.shells.Login = "/bin/tcsh"
	if err := a.expect(a.Apply, Linked, Failed)[1].Err; !strings.Contains(err.Error(), a.LinkFolder()) {
		t.Error(err)
	}
}
