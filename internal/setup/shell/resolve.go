package shell

import (
	"os"
	"path/filepath"
	"strings"
)

// Resolution is what a shell does when its user types claude.
type Resolution struct {
	// Program is the file that runs. It is "" if there is none, or if an alias or a function does not show one.
	Program string
	// Override is "alias" or "function" where one of those chooses the program, so that PATH does not count.
	Override string
}

// Each shell prints: claude on PATH, claude-leash on PATH, the alias, the function.
func (k Kind) resolveCommands() []string {
	switch k {
	case Zsh:
		return []string{"whence -p claude", "whence -p claude-leash", "alias claude", "functions claude"}
	case Fish:
		return []string{"command -s claude", "command -s claude-leash", "true", "functions claude | string match -rv '^#'"}
	}
	return []string{"type -P claude", "type -P claude-leash", "alias claude", "declare -f claude"}
}

// Resolve asks the login shell, started as a new terminal would start it, with path as its first PATH. It runs no
// claude, and no alias or function of that name.
func (a Account) Resolve(login bool, path string) (Resolution, error) {
	flags := []string{"-i"}
	if login {
		flags = []string{"-l", "-i"}
	}
	answers, err := query(a.Login, flags, []string{"PATH=" + path}, KindOf(a.Login).resolveCommands()...)
	if err != nil {
		return Resolution{}, err
	}
	onPath := map[string]string{"claude": answers[0], "claude-leash": answers[1]}
	_, alias, _ := strings.Cut(answers[2], "=")
	_, function, _ := strings.Cut(answers[3], "\n")
	for _, definition := range []struct{ kind, body string }{{"alias", alias}, {"function", function}} {
		if definition.body == "" {
			continue
		}
		switch word := programIn(definition.body); {
		case word == "claude":
		case word == "" || word == "claude-leash":
			return Resolution{onPath[word], definition.kind}, nil
		default:
			return Resolution{a.expand(word), definition.kind}, nil
		}
	}
	return Resolution{Program: onPath["claude"]}, nil
}

// programIn finds the word of an alias or a function that names claude or the leash. A path wins over a bare claude,
// which may be part of a message.
func programIn(body string) (program string) {
	for _, word := range strings.FieldsFunc(body, func(r rune) bool { return strings.ContainsRune(" \t\n;&|()", r) }) {
		word = strings.NewReplacer(`"`, "", "'", "", `\`, "").Replace(word)
		switch name := filepath.Base(word); {
		case word == "claude":
			program = word
		case (name == "claude" || name == "claude-leash") && !strings.Contains(word, "="):
			return word
		}
	}
	return program
}

func (a Account) expand(word string) string {
	if below, inHome := strings.CutPrefix(word, "~/"); inHome {
		return filepath.Join(a.Home, below)
	}
	return os.ExpandEnv(word)
}
