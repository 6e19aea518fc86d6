package claude

import (
	"slices"
	"strings"
)

// option is a flag with its values or, with no name, a plain word. words is how it was written.
type option struct {
	name   string
	values []string
	words  []string
	// fromEnd is how many arguments there were from this one on.
	fromEnd int
}

type options []option

func isFlag(word string) bool { return len(word) > 1 && word[0] == '-' }

// parseOptions reads arguments as claude's own parser does, so that a value is never taken for a flag.
func parseOptions(args []string) options {
	var parsed options
	for len(args) > 0 {
		word := args[0]
		if word == "--" {
			return append(parsed, option{values: args[1:], words: args})
		}
		if !isFlag(word) {
			parsed, args = append(parsed, option{values: args[:1], words: args[:1]}), args[1:]
			continue
		}
		// Short flags can be joined, and the last can have its value attached: -pc, -rID.
		for len(word) > 2 && word[1] != '-' && rowFor(canonicalName(word[:2])).takes == noValue && word[2] != '-' {
			parsed, word = append(parsed, option{name: canonicalName(word[:2]), words: []string{word[:2]}}), "-"+word[2:]
		}
		flag, value, attached := strings.Cut(word, "=")
		if word[1] != '-' && len(word) > 2 && canonicalName(word) == word {
			flag, value, attached = word[:2], word[2:], true
		}
		next := option{name: canonicalName(flag), values: []string{value}, words: []string{word}, fromEnd: len(args)}
		if args = args[1:]; !attached {
			taken := valueCount(rowFor(next.name).takes, args)
			next.values, next.words, args = args[:taken], append(next.words, args[:taken]...), args[taken:]
		}
		parsed = append(parsed, next)
	}
	return parsed
}

func valueCount(takes arity, following []string) int {
	if takes == noValue || len(following) == 0 || takes == optionalValue && isFlag(following[0]) {
		return 0
	}
	count := 1
	for takes == manyValues && count < len(following) && !isFlag(following[count]) {
		count++
	}
	return count
}

func (o options) has(names ...string) bool {
	return slices.ContainsFunc(o, func(one option) bool { return slices.Contains(names, one.name) })
}

// hasPrompt reports whether a plain word follows the flags. An empty one is no prompt, and the ACP adapter passes one.
func (o options) hasPrompt() bool {
	// Words before the first flag belong to a wrapper.
	firstFlag := slices.IndexFunc(o, func(one option) bool { return one.name != "" })
	return firstFlag >= 0 && slices.ContainsFunc(o[firstFlag:], func(one option) bool {
		return one.name == "" && strings.Join(one.values, "") != ""
	})
}

// value returns the last value given for a flag.
func (o options) value(name string) string {
	for _, one := range slices.Backward(o) {
		if one.name == name && len(one.values) > 0 {
			return one.values[0]
		}
	}
	return ""
}

func (o options) without(names ...string) options {
	return slices.DeleteFunc(slices.Clone(o), func(one option) bool { return slices.Contains(names, one.name) })
}

// with adds a flag once for each value. The "=" keeps a value from being read as a flag.
func (o options) with(name string, values ...string) options {
	for _, value := range values {
		o = append(slices.Clip(o), option{name: name, values: []string{value}, words: []string{name + "=" + value}})
	}
	return o
}

func (o options) words() []string {
	var words []string
	for _, one := range o {
		words = append(words, one.words...)
	}
	return words
}

// replacing gives a flag the value in force, if that has changed. An empty value takes the flag away.
func (o options) replacing(name string, changed bool, value string) options {
	if changed {
		if o = o.without(name); value != "" {
			o = o.with(name, value)
		}
	}
	return o
}
