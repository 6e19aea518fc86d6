package main

import (
	"errors"
	"go/ast"
	"go/build"
	"go/parser"
	"go/token"
	"go/types"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"testing"
)

// fileUses maps each file of a package to the files whose names it uses, and those to one such name.
type fileUses map[string]map[string]string

func TestFilesWithinAPackageDependOneWay(t *testing.T) {
	for top := range mayImport {
		err := filepath.WalkDir(top, func(folder string, entry fs.DirEntry, err error) error {
			if err != nil || !entry.IsDir() {
				return err
			}
			for _, system := range []string{"linux", "darwin"} {
				uses := usesIn(t, folder, system)
				for _, file := range slices.Sorted(maps.Keys(uses)) {
					if cycle := uses.path(file, file, map[string]bool{}); cycle != "" {
						t.Errorf("%s, for %s: %s%s", folder, system, file, cycle)
						break
					}
				}
			}
			return nil
		})
		if err != nil {
			t.Error(err)
		}
	}
}

func (u fileUses) path(from, to string, visited map[string]bool) string {
	visited[from] = true
	for _, next := range slices.Sorted(maps.Keys(u[from])) {
		step := " uses " + u[from][next] + " of " + next
		if next == to {
			return step
		}
		if !visited[next] {
			if rest := u.path(next, to, visited); rest != "" {
				return step + ", which" + rest
			}
		}
	}
	return ""
}

// noImports leaves other packages unread, because only a package's own names matter here.
type noImports struct{}

func (noImports) Import(string) (*types.Package, error) { return nil, errors.ErrUnsupported }

func usesIn(t *testing.T, folder, system string) fileUses {
	context := build.Default
	context.GOOS = system
	listed, err := context.ImportDir(folder, 0)
	if _, empty := errors.AsType[*build.NoGoError](err); err != nil && !empty {
		t.Fatal(err)
	}
	positions := token.NewFileSet()
	var files []*ast.File
	for _, name := range listed.GoFiles {
		file, err := parser.ParseFile(positions, filepath.Join(folder, name), nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		files = append(files, file)
	}
	info := types.Info{Uses: map[*ast.Ident]types.Object{}}
	_, _ = (&types.Config{Importer: noImports{}, Error: func(error) {}}).Check(folder, positions, files, &info)

	uses := fileUses{}
	for use, object := range info.Uses {
		from, to := filepath.Base(positions.Position(use.Pos()).Filename), filepath.Base(positions.Position(object.Pos()).Filename)
		if object.Pos().IsValid() && from != to {
			if uses[from] == nil {
				uses[from] = map[string]string{}
			}
			uses[from][to] = object.Name()
		}
	}
	return uses
}
