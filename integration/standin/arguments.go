package main

import (
	"slices"
	"strings"
)

// arguments is claude's command line, as far as the stand-in cares.
type arguments struct {
	flags map[string][]string
	words []string
}

var (
	longNames  = map[string]string{"-r": "--resume", "-c": "--continue", "-p": "--print", "-v": "--version", "-h": "--help"}
	takesValue = []string{
		"--add-dir", "--allowedTools", "--append-system-prompt", "--disallowedTools", "--effort", "--input-format",
		"--max-thinking-tokens", "--mcp-config", "--model", "--name", "--output-format", "--permission-mode",
		"--permission-prompt-tool", "--resume", "--resume-session-at", "--session-id", "--setting-sources",
		"--settings", "--system-prompt", "--thinking",
	}
)

func parseArguments(args []string) arguments {
	parsed := arguments{flags: map[string][]string{}}
	for i := 0; i < len(args); i++ {
		if args[i] == "--" {
			parsed.words = append(parsed.words, args[i+1:]...)
			break
		}
		if !strings.HasPrefix(args[i], "-") {
			parsed.words = append(parsed.words, args[i])
			continue
		}
		name, value, joined := strings.Cut(args[i], "=")
		if long, ok := longNames[name]; ok {
			name = long
		}
		if !joined && slices.Contains(takesValue, name) && i+1 < len(args) {
			i++
			value = args[i]
		}
		parsed.flags[name] = append(parsed.flags[name], value)
	}
	return parsed
}

func (a arguments) has(flag string) bool { return len(a.flags[flag]) > 0 }

// value returns the last value given for a flag.
func (a arguments) value(flag string) string {
	if values := a.flags[flag]; len(values) > 0 {
		return values[len(values)-1]
	}
	return ""
}
