package editor

import (
	"fmt"
	"os"
	"path/filepath"

	"claude-leash/internal/userfile"
)

const settingsName = "settings.json"

// File is a settings file. Changes stay in memory until Save.
type File struct {
	userfile.File
	doc document
}

// Open reads a settings file. One that does not exist is empty.
func Open(path string) (*File, error) {
	read, err := userfile.Read(path)
	if err != nil {
		return nil, err
	}
	doc, err := parse(read.Text)
	if err != nil {
		return nil, fmt.Errorf("%s:%w", path, err)
	}
	return &File{read, doc}, nil
}

// Empty reports whether not one byte is left.
func (f *File) Empty() bool { return f.doc.text == "" }

// Get is the value that the editor uses for key: "" if it is unset or null, and as written if it is no string.
func (f *File) Get(key Key) string { return f.doc.get(key) }

// Set gives key a value, in the file's own style.
func (f *File) Set(key Key, value string) (Edit, error) {
	if !f.doc.canHold(key) {
		return Edit{}, fmt.Errorf("%s: %s is not an object in { }", f.Path, key.parent())
	}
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
		return fmt.Errorf("the change would break %s:%w", f.Path, err)
	}
	f.doc = doc
	return nil
}

// Save writes the changes.
func (f *File) Save() error { return f.Replace(f.doc.text) }

func isFolder(elements ...string) bool {
	info, err := os.Stat(filepath.Join(elements...))
	return err == nil && info.IsDir()
}
