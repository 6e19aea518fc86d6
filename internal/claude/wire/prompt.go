package wire

import (
	"iter"
	"strings"
	"unicode/utf8"

	"github.com/tidwall/gjson"

	"claude-leash/internal/claude/jsonl"
	"claude-leash/internal/claude/table"
)

// Only this much is decoded of a text, and of each mention in it. To decode a whole paste would cost several times its size.
const (
	maxCommandSize = 4 << 10
	maxMentionSize = 512
)

// notePrompt follows the slash commands and mentions in a prompt. Where a command may change a setting, the
// checkpoint asks claude for the result.
func (r *record) notePrompt(m jsonl.Message) {
	if !m.MayHave("/") && !m.MayHave("@") {
		return
	}
	for text := range escapedTexts(m.Raw) {
		if command := strings.TrimSpace(unescape(text, maxCommandSize)); strings.HasPrefix(command, "/") {
			words := strings.Fields(command)
			r.tools.NotePrompt(words[0])
			r.noteCommand(table.Canonical(words[0]), strings.ToLower(strings.Join(words[1:], " ")))
		}
		for mention := range mentions(text) {
			r.tools.NotePrompt(mention)
		}
	}
}

// escapedTexts yields the strings under "content" and "text" as they are written. A prompt is one text, or a list of blocks.
func escapedTexts(line string) iter.Seq[string] {
	return func(yield func(string) bool) {
		for key := ""; line != ""; {
			var between, value string
			between, line, _ = strings.Cut(line, `"`)
			value, line = cutAtClosingQuote(line)
			if (key == "content" || key == "text") && strings.TrimSpace(between) == ":" && !yield(value) {
				return
			}
			key = value
		}
	}
}

func cutAtClosingQuote(text string) (before, after string) {
	for at := 0; ; at++ {
		next := strings.IndexByte(text[at:], '"')
		if next < 0 {
			return text, ""
		}
		at += next
		if backslashes := at - len(strings.TrimRight(text[:at], `\`)); backslashes%2 == 0 {
			return text[:at], text[at+1:]
		}
	}
}

// mentions yields the beginning of each word of an escaped text that starts with "@".
func mentions(text string) iter.Seq[string] {
	return func(yield func(string) bool) {
		before, rest, found := strings.Cut(text, "@")
		for first := true; found; first = false {
			startsWord := first && before == "" || mayEndInSpace(before)
			before, rest, found = strings.Cut(rest, "@")
			if word, _, _ := strings.Cut(before, " "); startsWord && strings.Contains(word, ":") && !yield("@"+unescape(word, maxMentionSize)) {
				return
			}
		}
	}
}

// mayEndInSpace takes any escape, and any character outside ASCII, for a space.
func mayEndInSpace(text string) bool {
	fromEnd := func(distance int) string { return text[max(len(text)-distance, 0):] }
	last, _ := utf8.DecodeLastRuneInString(text)
	return text != "" && (last == ' ' || last >= utf8.RuneSelf || fromEnd(2)[0] == '\\' || strings.HasPrefix(fromEnd(6), `\u`))
}

func unescape(text string, limit int) string {
	if text = text[:min(len(text), limit)]; !strings.Contains(text, `\`) {
		return text
	}
	return gjson.Parse(`"` + text + `"`).Str
}
