package rig

import (
	"maps"
	"slices"
	"strings"

	"claude-leash/integration/standin/spec"
)

// Env is a set of environment variables.
type Env map[string]string

// With returns a copy with the other's variables added.
func (e Env) With(other Env) Env {
	merged := Env{}
	maps.Copy(merged, e)
	maps.Copy(merged, other)
	return merged
}

// List returns the variables as exec wants them.
func (e Env) List() []string {
	list := make([]string, 0, len(e))
	for _, name := range slices.Sorted(maps.Keys(e)) {
		list = append(list, name+"="+e[name])
	}
	return list
}

// Setting is the environment that gives one of the leash's settings a value.
func Setting(key, value string) Env { return Env{"CLAUDE_LEASH_" + strings.ToUpper(key): value} }

// WithQuirks is the environment that gives the stand-in these quirks.
func WithQuirks(quirks Quirks) Env { return Env{spec.QuirksVar: spec.JSON(quirks)} }
