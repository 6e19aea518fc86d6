package editor

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"

	"github.com/google/renameio/v2"
	"golang.org/x/sys/unix"
)

// File is a settings file. Changes stay in memory until Save.
type File struct {
	Target string // the file itself, after links

	path     string
	info     fs.FileInfo // nil if there is no file yet
	original string
	doc      document
}

// Open reads a settings file. One that does not exist is empty.
func Open(path string) (*File, error) {
	file := &File{Target: followLinks(path), path: path}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return file, nil
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", path)
	}
	content, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	file.info, file.original = info, string(content)
	if file.doc, err = parse(file.original); err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return file, nil
}

// followLinks also follows a link to a file that does not exist yet, which filepath.EvalSymlinks refuses.
func followLinks(path string) string {
	const maxLinks = 40
	for range maxLinks {
		target, err := os.Readlink(path)
		if err != nil {
			break
		}
		if !filepath.IsAbs(target) {
			folder, _ := filepath.Split(path)
			target = folder + target // uncleaned: ".." must apply after the folder's own links
		}
		folder, name := filepath.Split(target)
		if resolved, err := filepath.EvalSymlinks(folder); err == nil {
			target = filepath.Join(resolved, name)
		}
		path = target
	}
	return path
}

// Exists reports whether there was a file to read.
func (f *File) Exists() bool { return f.info != nil }

// Empty reports whether not one byte is left.
func (f *File) Empty() bool { return f.doc.text == "" }

// Get is the value that the editor uses for key: "" if it is unset or null, and as written if it is no string.
func (f *File) Get(key Key) string { return f.doc.get(key) }

// Set gives key a value, in the file's own style.
func (f *File) Set(key Key, value string) (Edit, error) {
	text, edit := f.doc.set(key, value)
	return edit, f.adopt(text)
}

// Revert takes back an edit, byte for byte if nothing has changed since, and reports whether any of it was left.
func (f *File) Revert(edit Edit) (bool, error) {
	text := f.doc.revert(edit)
	if text == f.doc.text {
		return false, nil
	}
	return true, f.adopt(text)
}

func (f *File) adopt(text string) error {
	doc, err := parse(text)
	if err != nil {
		return fmt.Errorf("the change would break %s:%w", f.path, err)
	}
	f.doc = doc
	return nil
}

// Writable says why Save would fail, as far as that can be told beforehand. A rename could replace a read-only
// file, but its owner has said not to.
func (f *File) Writable() error {
	if f.Exists() && (f.info.Mode().Perm()&0o222 == 0 || unix.Access(f.Target, unix.W_OK) != nil) {
		return fmt.Errorf("%s is read-only", f.path)
	}
	folder := filepath.Dir(f.Target)
	if err := unix.Access(folder, unix.W_OK); err != nil && !errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("cannot write in %s: %w", folder, err)
	}
	return nil
}

// Save replaces the file atomically, with the same mode and owner, and leaves links to it in place.
func (f *File) Save() error {
	if err := f.replace(); err != nil {
		return fmt.Errorf("cannot write %s: %w", f.path, err)
	}
	return nil
}

func (f *File) replace() error {
	pending, err := renameio.NewPendingFile(f.Target, renameio.WithTempDir(filepath.Dir(f.Target)),
		renameio.WithPermissions(0o644), renameio.WithExistingPermissions())
	if err != nil {
		return err
	}
	defer pending.Cleanup()
	if f.Exists() {
		owner := f.info.Sys().(*syscall.Stat_t)
		pending.Chown(int(owner.Uid), int(owner.Gid)) // matters under sudo, where it cannot fail
	}
	if _, err := pending.WriteString(f.doc.text); err != nil {
		return err
	}
	if current, _ := os.ReadFile(f.Target); string(current) != f.original {
		return errors.New("another program changed it meanwhile")
	}
	return pending.CloseAtomicallyReplace()
}
