package config

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"

	"github.com/pelletier/go-toml/v2/unstable"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxFileSize = 64 << 10
	// maxMistakes ends the reading of a file that is no TOML at all.
	maxMistakes = 10
)

// readFile goes on after a line that it cannot read.
func readFile(path string) (assignments []assignment, mistakes []error) {
	content, err := readContent(path)
	if err != nil {
		return nil, []error{err}
	}
	for len(mistakes) < maxMistakes {
		assignments, err = parseFile(path, content)
		if err == nil {
			break
		}
		mistakes = append(mistakes, err)
		bad, known := errors.AsType[lineError](err)
		if !known || len(bytes.TrimSpace(bad.line)) == 0 {
			break
		}
		copy(bad.line, bytes.Repeat([]byte{' '}, len(bad.line)))
	}
	return assignments, mistakes
}

// lineError is a mistake in one line, which is a part of the content that was parsed.
type lineError struct {
	error
	line []byte
}

func readContent(path string) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		// A folder that cannot be entered, such as another user's HOME, holds no settings of this user's.
		if _, statErr := os.Stat(path); errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) || errors.Is(statErr, fs.ErrPermission) {
			return nil, nil
		}
		return nil, err
	}
	defer file.Close()
	content, err := io.ReadAll(io.LimitReader(transform.NewReader(file, unicode.BOMOverride(transform.Nop)), maxFileSize+1))
	if err != nil {
		return nil, err
	}
	if len(content) > maxFileSize {
		return nil, fmt.Errorf("%s: larger than the limit of %d KB", path, maxFileSize>>10)
	}
	return content, nil
}

// parseFile works on the syntax tree, because only that knows the line of each key.
// With an error it returns what came before it.
func parseFile(path string, content []byte) ([]assignment, error) {
	var parser unstable.Parser
	parser.Reset(content)
	lineAt := func(offset uint32) (place string, line []byte) {
		start := bytes.LastIndexByte(content[:offset], '\n') + 1
		text, _, _ := bytes.Cut(content[start:], []byte{'\n'})
		return fmt.Sprintf("%s:%d", path, bytes.Count(content[:start], []byte{'\n'})+1), bytes.TrimSpace(text)
	}
	var assignments []assignment
	var table []string
	for parser.NextExpression() {
		expression := parser.Expression()
		var assigned assignment
		var name []string
		var line []byte
		for parts := expression.Key(); parts.Next(); {
			name = append(name, strings.ToLower(string(parts.Node().Data)))
			assigned.place, line = lineAt(parts.Node().Raw.Offset)
		}
		if expression.Kind != unstable.KeyValue {
			table = name
			continue
		}
		assigned.name = strings.Join(slices.Concat(table, name), ".")
		if earlier := slices.IndexFunc(assignments, func(a assignment) bool { return a.name == assigned.name }); earlier >= 0 {
			return assignments, lineError{fmt.Errorf("%s: %s is already set at %s; expected it once", assigned.place, assigned.name, assignments[earlier].place), line}
		}
		assigned.read(expression.Value())
		assignments = append(assignments, assigned)
	}
	if mistake, found := errors.AsType[*unstable.ParserError](parser.Error()); found {
		place, line := lineAt(uint32(min(max(cap(content)-cap(mistake.Highlight), 0), len(content))))
		return assignments, lineError{fmt.Errorf(`%s: cannot read %.80q (%s); expected key = "value"`, place, line, mistake.Message), line}
	}
	return assignments, parser.Error()
}

func (a *assignment) read(node *unstable.Node) {
	if node.Kind != unstable.Array {
		a.values, a.unquoted = append(a.values, strings.TrimSpace(string(node.Data))), a.unquoted || node.Kind != unstable.String
		return
	}
	a.isList = true
	for items := node.Children(); items.Next(); {
		a.read(items.Node())
	}
}

// assignment gives a key its value at some place: a line of the file, or a variable.
type assignment struct {
	place, name string
	values      []string
	isList      bool
	// unquoted is true of a TOML value that is no string.
	unquoted bool
}
