package lifecycle

import (
	"path"
	"strings"
)

// matchGlob is path.Match with no special meaning for "/". No command line holds a NUL.
func matchGlob(pattern, line string) bool {
	matched, _ := path.Match(strings.ReplaceAll(pattern, "/", "\x00"), strings.ReplaceAll(line, "/", "\x00"))
	return matched
}

// ValidPattern reports whether a spare pattern is well formed.
func ValidPattern(pattern string) bool {
	_, err := path.Match(pattern, "")
	return err == nil
}
