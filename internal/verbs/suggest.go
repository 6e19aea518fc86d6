package verbs

import (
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
func suggestion(verbs []verb, word string) string {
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
	for _, one := range verbs {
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
