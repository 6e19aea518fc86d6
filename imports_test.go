package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport says which of the project's top folders the code in each one may import.
var mayImport = map[string][]string{
	"lifecycle":   {"lifecycle"},
	"internal":    {"lifecycle", "internal"},
	"sessionlock": {"lifecycle", "internal"},
	"supervisor":  {"lifecycle", "internal", "sessionlock", "supervisor"},
}

// It reads the files, and so covers every platform and build tag.
func TestImportsPointOneWay(t *testing.T) {
	for top, allowed := range mayImport {
		err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || filepath.Ext(path) != ".go" || strings.HasSuffix(path, "_test.go") {
				return err
			}
			file, err := parser.ParseFile(token.NewFileSet(), path, nil, parser.ImportsOnly)
			if err != nil {
				return err
			}
			for _, imported := range file.Imports {
				own, isOwn := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), "claude-leash/")
				if folder, _, _ := strings.Cut(own, "/"); isOwn && !slices.Contains(allowed, folder) {
					t.Errorf("%s imports %s", path, own)
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}
