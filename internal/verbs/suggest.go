package verbs

import (
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// guesses are what other tools call a verb. Claude has logs, kill and rm too, but none of them works without an ID.
var guesses = [...][2]string{
	{"ps", "ls list top htop sessions tree watch"},
	{"status", "info stat stats show"},
	{"park", "pause sleep suspend hibernate"},
	{"stop", "kill end rm down"},
	{"sweep", "clean cleanup gc prune"},
	{"log", "logs history tail events"},
	{"config", "settings options"},
	{"setup", "init enable"},
	{"setup --undo", "uninstall undo disable"},
	{"doctor", "check diagnose"},
	{"help", "man usage"},
}

// suggestion is what a word that is no verb was probably meant to be, or "".
func suggestion(word string) string {
	word = strings.ToLower(word)
	const longestGuess = 12
	if len(word) < 2 || len(word) > longestGuess || strings.Trim(word, "abcdefghijklmnopqrstuvwxyz0123456789") != "" {
		return ""
	}
	for _, guess := range guesses {
		if slices.Contains(strings.Fields(guess[1]), word) {
			return guess[0]
		}
	}
	for _, one := range allVerbs() {
		if nearMiss(word, one.name) {
			return one.name
		}
	}
	return ""
}

// nearMiss allows one wrong, missing or extra letter, or two that have changed places.
func nearMiss(word, name string) bool {
	for i := 1; i < len(name); i++ {
		if word == name[:i-1]+name[i:i+1]+name[i-1:i]+name[i+1:] {
			return true
		}
	}
	return levenshtein.ComputeDistance(word, name) <= 1
}

// Mistyped reports whether the arguments are a lone word that was probably meant as a verb. Claude would take it for a prompt.
func Mistyped(args []string) bool { return len(args) == 1 && suggestion(args[0]) != "" }

// Suggest says what a Mistyped word may have meant, and returns the exit status.
func Suggest(word string) int {
	complain(fmt.Sprintf(`%q is not a verb; did you mean "claude-leash %s"? To give it to claude: claude-leash -- claude %s`, word, suggestion(word), word))
	return statusUsage
}
