// Package config reads the settings from config.toml and the environment.
package config

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"claude-leash/internal/claude"
	"claude-leash/internal/proctree/contain"
	"claude-leash/internal/sys/proc"
)

const variablePrefix = "CLAUDE_LEASH_"

// Entry is one setting, for display.
type Entry struct{ Key, Value, Source string }

// Path is where the file is looked for, or empty for a user with no home.
func Path() string {
	folder := os.Getenv("XDG_CONFIG_HOME")
	if !filepath.IsAbs(folder) {
		home, err := os.UserHomeDir()
		if err != nil {
			return ""
		}
		folder = filepath.Join(home, ".config")
	}
	return filepath.Join(folder, "claude-leash", "config.toml")
}

// Load reads the settings. An error names the place and what was expected there.
func Load() (*Settings, error) {
	settings, mistakes := LoadLeniently()
	if len(mistakes) > 0 {
		return nil, mistakes[0]
	}
	return settings, nil
}

// LoadLeniently passes over each mistake. All else still holds, above all what the user wants spared.
func LoadLeniently() (*Settings, []error) {
	assignments, mistakes := readFile(Path())
	settings := &Settings{sources: map[string]string{}}
	keys := settings.keys()
	for _, key := range keys {
		if err := key.set(key.fallback); err != nil {
			mistakes = append(mistakes, err)
		}
		settings.sources[key.name] = "default"
	}
	for _, assigned := range append(assignments, readEnvironment()...) {
		if err := settings.assign(keys, assigned); err != nil {
			mistakes = append(mistakes, fmt.Errorf("%s: %s = %q: %w", assigned.place, assigned.name, strings.Join(assigned.values, ", "), err))
		}
	}
	return settings, mistakes
}

func readEnvironment() []assignment {
	notSettings := []string{claude.KeepVariable, claude.TriedVariable, contain.MarkerVariable, proc.WithoutVariable}
	var assignments []assignment
	for _, entry := range os.Environ() {
		variable, value, _ := strings.Cut(entry, "=")
		name, ours := strings.CutPrefix(variable, variablePrefix)
		if value = strings.TrimSpace(value); ours && value != "" && !slices.Contains(notSettings, variable) {
			assignments = append(assignments, assignment{place: variable, name: strings.ToLower(name), values: []string{value}})
		}
	}
	return assignments
}

func (s *Settings) assign(keys []key, assigned assignment) error {
	found := slices.IndexFunc(keys, func(k key) bool { return k.name == assigned.name })
	if found < 0 {
		nearest := slices.MinFunc(keys, func(a, b key) int {
			return levenshtein.ComputeDistance(a.name, assigned.name) - levenshtein.ComputeDistance(b.name, assigned.name)
		})
		s.Warnings = append(s.Warnings, fmt.Sprintf("%s: unknown setting %q is ignored; did you mean %s?", assigned.place, assigned.name, nearest.name))
		return nil
	}
	key := keys[found]
	s.sources[key.name] = assigned.place
	switch {
	case key.isText && assigned.unquoted:
		return errors.New("expected text in quotes")
	case key.setList != nil && (assigned.isList || !strings.HasPrefix(assigned.place, variablePrefix)):
		return key.setList(assigned.values)
	case assigned.isList:
		return fmt.Errorf("expected one value, such as %q, and no list", key.show())
	}
	return key.set(assigned.values[0])
}

// Entries lists each setting with its value and where that came from.
func (s *Settings) Entries() []Entry {
	var entries []Entry
	for _, key := range s.keys() {
		entries = append(entries, Entry{key.name, key.show(), s.sources[key.name]})
	}
	return entries
}
