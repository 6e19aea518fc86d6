package setup

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"

	"claude-leash/internal/setup/editor"
	"claude-leash/internal/setup/shell"
	"claude-leash/internal/userfile"
)

const recordVersion = 1

// record is all that setup has done and not undone. It is saved before each change, so that an interrupted setup
// can be undone too.
type record struct {
	Version    int          `json:"version"`
	Files      []fileRecord `json:"files,omitempty"`
	LinkTarget string       `json:"link_target,omitempty"`
	Folders    []string     `json:"created_folders,omitempty"` // parents first

	StartupFiles []startupRecord `json:"startup_files,omitempty"`
}

type startupRecord struct {
	Shell        shell.Kind `json:"shell"`
	Path         string     `json:"path"`
	Created      string     `json:"created,omitempty"`       // as in fileRecord
	AddedNewline bool       `json:"added_newline,omitempty"` // to the user's last line
}

func (r startupRecord) isSameFile(other startupRecord) bool {
	return r.Path == other.Path || userfile.Same(r.Path, other.Path)
}

type fileRecord struct {
	Editor  string        `json:"editor"`
	Path    string        `json:"path"`
	Created string        `json:"created,omitempty"` // the file that setup made: Path, or what Path links to
	Edits   []editor.Edit `json:"edits"`             // oldest first
}

func loadRecord(path string) (record, error) {
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return record{Version: recordVersion}, nil
	} else if err != nil {
		return record{}, err
	}
	var loaded record
	err = json.Unmarshal(content, &loaded)
	switch {
	case loaded.Version > recordVersion:
		return record{}, fmt.Errorf("%s is from a newer claude-leash; use that one", path)
	case err != nil || loaded.Version != recordVersion:
		return record{}, fmt.Errorf("%s is damaged; delete it, and take %s out of your editors' settings yourself",
			path, editor.WrapperKey)
	}
	return loaded, nil
}

func (r record) save(path string) error {
	content, err := json.MarshalIndent(r, "", "  ")
	if err != nil {
		return err
	}
	return renameio.WriteFile(path, append(content, '\n'), 0o600, renameio.WithTempDir(filepath.Dir(path)))
}

// wrote reports whether setup gave the settings file at path that wrapper.
func (r record) wrote(path, wrapper string) bool {
	return slices.ContainsFunc(r.Files, func(file fileRecord) bool {
		return userfile.Same(file.Path, path) && slices.ContainsFunc(file.Edits, func(edit editor.Edit) bool {
			return edit.Key != editor.PermissionModeKey && edit.Value == wrapper
		})
	})
}

// historyOf lists what setup did to one file, oldest first.
func (r record) historyOf(path string) []fileRecord {
	return slices.DeleteFunc(slices.Clone(r.Files), func(entry fileRecord) bool { return !userfile.Same(entry.Path, path) })
}

// lock makes a second setup wait, so that neither overwrites the other's record. It locks the home folder because
// that is there before setup and after undo. Where folders cannot be locked (NFS), setup goes ahead.
func (p Places) lock() (unlock func() error, err error) {
	home, err := os.Open(p.account.Home)
	if err != nil {
		return nil, err
	}
	for unix.Flock(int(home.Fd()), unix.LOCK_EX) == unix.EINTR {
	}
	return home.Close, nil
}
