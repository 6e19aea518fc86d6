package config

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

// key is one setting: how to read it from text, and how to show it.
type key struct {
	name, fallback string
	set            func(value string) error
	show           func() string
	// isText is true where a number or a boolean would pass for a value.
	isText bool
	// setList is only there for a setting that takes a list.
	setList func(values []string) error
}

func (s *Settings) keys() []key {
	return []key{
		{name: "claude", isText: true, set: s.setClaude, show: func() string { return cmp.Or(s.Claude, "(search)") }},
		duration("idle_timeout", "30m", &s.IdleTimeout),
		duration("blank_timeout", "5m", &s.BlankTimeout),
		duration("terminal_idle_timeout", "off", &s.TerminalIdleTimeout),
		duration("max_silence", "24h", &s.MaxSilence),
		duration("max_runtime", "off", &s.MaxRuntime),
		choice("idle_action", &s.IdleAction, lifecycle.IdlePark, lifecycle.IdleExit),
		choice("on_conflict", &s.OnConflict, lifecycle.ConflictAuto, lifecycle.ConflictReplace, lifecycle.ConflictRefuse),
		duration("grace", "5s", &s.Grace),
		{
			name:    "spare",
			isText:  true,
			set:     func(value string) error { return s.setSpare(strings.Split(value, ",")) },
			setList: s.setSpare,
			show:    func() string { return cmp.Or(strings.Join(s.Spare, ", "), "(none)") },
		},
		choice("leftovers", &s.Leftovers, lifecycle.LeftoversAuto, lifecycle.LeftoversKill, lifecycle.LeftoversKeep),
		choice("claude_debug", &s.ClaudeDebug, claude.DebugOff, claude.DebugFile, claude.DebugStderr),
		{name: "pty", fallback: "false", set: s.setPty, show: func() string { return strconv.FormatBool(s.Pty) }},
	}
}

func duration(name, fallback string, target *time.Duration) key {
	set := func(value string) error {
		if value = strings.ToLower(value); value == "off" {
			value = "0"
		}
		parsed, err := time.ParseDuration(value)
		if err != nil || parsed < 0 {
			return errors.New(`expected a duration with a unit, such as "90s", "30m" or "2h", or "off"`)
		}
		*target = parsed
		return nil
	}
	show := func() string {
		if *target == 0 {
			return "off"
		}
		return text.Duration(*target)
	}
	return key{name: name, fallback: fallback, set: set, show: show}
}

// choice is a setting with a few values, of which the first is the default.
func choice[Word ~string](name string, target *Word, words ...Word) key {
	set := func(value string) error {
		word := Word(strings.ToLower(value))
		if !slices.Contains(words, word) {
			return fmt.Errorf("expected one of %s", strings.Trim(fmt.Sprintf("%q", words), "[]"))
		}
		*target = word
		return nil
	}
	return key{name: name, fallback: string(words[0]), set: set, show: func() string { return string(*target) }}
}

func (s *Settings) setClaude(path string) error {
	if below, inHome := strings.CutPrefix(path, "~/"); inHome {
		path = filepath.Join(os.Getenv("HOME"), below)
	}
	s.Claude = path
	return nil
}

func (s *Settings) setSpare(patterns []string) error {
	s.Spare = nil
	for _, pattern := range patterns {
		if pattern = strings.TrimSpace(pattern); !lifecycle.ValidPattern(pattern) {
			return errors.New(`expected glob patterns, such as "*/my-daemon *"; write \[ for a bracket`)
		} else if pattern != "" {
			s.Spare = append(s.Spare, pattern)
		}
	}
	return nil
}

func (s *Settings) setPty(value string) (err error) {
	if s.Pty, err = strconv.ParseBool(strings.ToLower(value)); err != nil {
		return errors.New("expected true or false")
	}
	return nil
}
