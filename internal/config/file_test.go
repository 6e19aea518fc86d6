package config

import (
	"regexp"
	"testing"
)

func FuzzSettingsFile(f *testing.F) {
	for _, seed := range []string{"grace = \"5s\"\r\nspare = [\n'a', # why\n]\n", "[leash]\npty = true", "a.b = {c = 1}", "grace = 5s", "x = \"", "spare = [[]]"} {
		f.Add([]byte(seed))
	}
	namesTheLine := regexp.MustCompile(`^config\.toml:[1-9][0-9]*: `)
	f.Fuzz(func(t *testing.T, content []byte) {
		assignments, err := parseFile("config.toml", content)
		if err != nil && !namesTheLine.MatchString(err.Error()) {
			t.Errorf("the error names no line: %v", err)
		}
		settings := &Settings{sources: map[string]string{}}
		for _, assigned := range assignments {
			if settings.assign(settings.keys(), assigned) == nil && (settings.Grace < 0 || settings.IdleTimeout < 0) {
				t.Errorf("accepted %+v", assigned)
			}
		}
	})
}
