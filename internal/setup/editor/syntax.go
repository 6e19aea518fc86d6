package editor

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tailscale/hujson"
)

// What VS Code's src/vs/base/common/json.ts takes for line breaks and for white space.
const (
	lineBreaks = "\n\r\u2028\u2029"
	spaces     = " \t\v\f\u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u200b" +
		"\u202f\u205f\u3000" + byteOrderMark
	byteOrderMark = "\ufeff"
)

// syntaxErrorAfter begins with the number of the line.
func syntaxErrorAfter(before, reason string) error {
	return fmt.Errorf("%d: %s", 1+strings.Count(before, "\n")+strings.Count(before, "\r")-strings.Count(before, "\r\n"), reason)
}

// document is the text of a settings file with its structure.
type document struct {
	text string
	// skeleton is text, byte for byte, with comments and white space as spaces, except for a \n that ends each
	// line break outside a comment. That hides from hujson all that it rejects and the editors accept.
	skeleton string
	root     hujson.Value // has no Value if the text holds only comments and white space
}

func parse(text string) (document, error) {
	if strings.HasPrefix(text, "\xff\xfe") || strings.HasPrefix(text, "\xfe\xff") {
		return document{}, syntaxErrorAfter("", "the file is UTF-16, and editors read settings as UTF-8")
	}
	skeleton, err := skeletonOf(text)
	if err != nil {
		return document{}, err
	}
	doc := document{text: text, skeleton: string(skeleton)}
	if len(bytes.Trim(skeleton, " \n")) == 0 {
		return doc, nil
	}
	if doc.root, err = hujson.Parse(skeleton); err != nil {
		return document{}, doc.locateError(err)
	}
	if doc.root.Value.Kind() != '{' {
		return document{}, syntaxErrorAfter(text[:doc.root.StartOffset], "the settings are not an object in { }")
	}
	return doc, nil
}

// locateError turns hujson's place in the skeleton, which it gives only in words, into a line of the text.
func (d document) locateError(err error) error {
	var line, column int
	if _, scanErr := fmt.Sscanf(err.Error(), "hujson: line %d, column %d:", &line, &column); scanErr != nil {
		return err
	}
	offset := column - 1
	for _, skipped := range strings.SplitAfter(d.skeleton, "\n")[:line-1] {
		offset += len(skipped)
	}
	return syntaxErrorAfter(d.text[:offset], errors.Unwrap(err).Error())
}

func skeletonOf(text string) ([]byte, error) {
	skeleton := bytes.Repeat([]byte{' '}, len(text))
	for at, size := 0, 0; at < len(text); at += size {
		rest := text[at:]
		var first rune
		first, size = utf8.DecodeRuneInString(rest)
		switch {
		case strings.ContainsRune(spaces, first), strings.HasPrefix(rest, "\r\n"):
		case strings.ContainsRune(lineBreaks, first):
			skeleton[at+size-1] = '\n'
		case strings.HasPrefix(rest, "//"):
			size = strings.IndexAny(rest, lineBreaks)
			if size < 0 {
				size = len(rest)
			}
		case strings.HasPrefix(rest, "/*"):
			body, _, closed := strings.Cut(rest[len("/*"):], "*/")
			if !closed {
				return nil, syntaxErrorAfter(text[:at], "the comment is not closed")
			}
			size = len("/*") + len(body) + len("*/")
		case first == '"':
			size = stringLength(rest)
			if size < 0 {
				return nil, syntaxErrorAfter(text[:at], "the string is not closed")
			}
			fallthrough
		default:
			copy(skeleton[at:], rest[:size])
		}
	}
	return skeleton, nil
}

// stringLength measures the quoted string that s starts with, or is -1 if the line ends first.
func stringLength(s string) int {
	for i := 1; i < len(s) && s[i] != '\n' && s[i] != '\r'; i++ {
		switch s[i] {
		case '\\':
			i++
		case '"':
			return i + 1
		}
	}
	return -1
}
