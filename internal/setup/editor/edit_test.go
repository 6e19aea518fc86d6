package editor

import (
	"slices"
	"strings"
	"testing"

	"github.com/tailscale/hujson"
)

const (
	testKey   = Key("s.k")
	testValue = "v"
)

type setCase struct{ name, before, after string }

func setCases() []setCase {
	return []setCase{
		{"four spaces", "{\n    \"a\": 1\n}\n", "{\n    \"s.k\": \"v\",\n    \"a\": 1\n}\n"},
		{"tabs, no final newline", "{\n\t\"a\": 1\n}", "{\n\t\"s.k\": \"v\",\n\t\"a\": 1\n}"},
		{"no indent", "{\n\"a\": 1\n}", "{\n\"s.k\": \"v\",\n\"a\": 1\n}"},
		{"CRLF", "{\r\n  \"a\": 1\r\n}\r\n", "{\r\n  \"s.k\": \"v\",\r\n  \"a\": 1\r\n}\r\n"},
		{"CR ends a comment", "{ // c\r  \"a\": 1\r}", "{ // c\r  \"s.k\": \"v\",\r  \"a\": 1\r}"},
		{"U+2028 ends a comment", "{ // c\u2028\"a\": 1\n}", "{ // c\u2028\"s.k\": \"v\",\n\"a\": 1\n}"},
		{"BOM", "\ufeff{\n  \"a\": 1\n}", "\ufeff{\n  \"s.k\": \"v\",\n  \"a\": 1\n}"},
		{"unusual spaces", "\f{\n\u00a0\"a\":\u30001\v}\u200b", "\f{\n\u00a0\"s.k\": \"v\",\n\u00a0\"a\":\u30001\v}\u200b"},
		{"trailing commas", "{\n  \"a\": [1,],\n}", "{\n  \"s.k\": \"v\",\n  \"a\": [1,],\n}"},
		{"space before colon", "{\n  \"a\" : 1\n}", "{\n  \"s.k\" : \"v\",\n  \"a\" : 1\n}"},
		{"a comment stays with its setting", "{\n  // on a\n  \"a\": 1\n}", "{\n  \"s.k\": \"v\",\n  // on a\n  \"a\": 1\n}"},
		{"block comment after the brace", "{ /* x\n y */\n  \"a\": 1\n}", "{ /* x\n y */\n  \"s.k\": \"v\",\n  \"a\": 1\n}"},
		{"Latin-1", "{\n  \"a\": \"\xe9\" // \xe9\n}", "{\n  \"s.k\": \"v\",\n  \"a\": \"\xe9\" // \xe9\n}"},
		{"comment ends the file", "{\"a\":1} // end", "{\"s.k\":\"v\",\"a\":1} // end"},
		{"one line", `{ "a": 1 }`, `{ "s.k": "v", "a": 1 }`},
		{"comment marks in a string", `{"a":"http://x/*\"\\"}`, `{"s.k":"v","a":"http://x/*\"\\"}`},
		{"key only in a comment or deeper", `{"a":{"s.k":"x"}/*"s.k":"y"*/}`, `{"s.k":"v","a":{"s.k":"x"}/*"s.k":"y"*/}`},
		{"empty", "", "{\n    \"s.k\": \"v\"\n}\n"},
		{"only a BOM", "\ufeff", "\ufeff{\n    \"s.k\": \"v\"\n}\n"},
		{"only a comment", "// c", "// c\n{\n    \"s.k\": \"v\"\n}\n"},
		{"only a comment line", "// c\r\n", "// c\r\n{\r\n    \"s.k\": \"v\"\r\n}\r\n"},
		{"empty object", "{}\n", "{\n    \"s.k\": \"v\"\n}\n"},
		{"object with only a comment", "{\n\t// c\n}", "{\n\t\"s.k\": \"v\"\n\t// c\n}"},
		{"blank value", `{"s.k": "" /* c */}`, `{"s.k": "v" /* c */}`},
		{"null value", `{"s.k": null}`, `{"s.k": "v"}`},
		{"the last duplicate counts", `{"s.k": "x", "s.k": ""}`, `{"s.k": "x", "s.k": "v"}`},
		{"escaped key", `{"s\u002ek": ""}`, `{"s\u002ek": "v"}`},
		{"a section hides what is above it", `{"s.k": "x", "s": {"a": 1}}`, `{"s.k": "x", "s": {"k": "v", "a": 1}}`},
		{"empty section", "{\n    \"s\": {}\n}", "{\n    \"s\": {\n        \"k\": \"v\"\n    }\n}"},
	}
}

func mustParse(t *testing.T, text string) document {
	t.Helper()
	doc, err := parse(text)
	if err != nil {
		t.Fatalf("%q: %v", text, err)
	}
	return doc
}

func TestSetWritesInTheFilesStyleAndRevertsExactly(t *testing.T) {
	for _, c := range setCases() {
		t.Run(c.name, func(t *testing.T) {
			got, edit := mustParse(t, c.before).set(testKey, testValue)
			if got != c.after {
				t.Fatalf("got %q, want %q", got, c.after)
			}
			if reverted := mustParse(t, got).revert(edit); reverted != c.before {
				t.Errorf("reverted to %q", reverted)
			}
		})
	}
}

func TestGet(t *testing.T) {
	for text, want := range map[string]string{
		``:                             "",
		`{"s.k": null}`:                "",
		`{"s.k": "\/a\u00e9"}`:         "/aé",
		`{"s.k": ["x"]}`:               `["x"]`,
		`{"s.k": "x", "s.k": "y"}`:     "y",
		`{"s": {"k": "x"}}`:            "x",
		`{"s": {"k": "x"}, "s.k": ""}`: "",
	} {
		if got := mustParse(t, text).get(testKey); got != want {
			t.Errorf("%s: got %q, want %q", text, got, want)
		}
	}
}

func TestRevertAfterTheUsersEditsRemovesOnlyTheSetting(t *testing.T) {
	for _, c := range []struct{ name, replaced, edited, want string }{
		{"first", "", "{\n  \"s.k\": \"v\",\n  \"a\": 2\n}\n", "{\n  \"a\": 2\n}\n"},
		{"moved last", "", "{\r\n\t\"a\": 2, // c\r\n\t\"s.k\": \"v\"\r\n}", "{\r\n\t\"a\": 2 // c\r\n}"},
		{"last with a trailing comma", "", "{\n  \"a\": 2,\n  \"s.k\": \"v\",\n}", "{\n  \"a\": 2,\n}"},
		{"alone", "", "// c\n{\n  \"s.k\": \"v\"\n}", "// c\n{\n}"},
		{"one line", "", `{ "a": 1, "s.k": "v", "b": 2 }`, `{ "a": 1, "b": 2 }`},
		{"comment beside it", "", "{\n  \"s.k\": \"v\", // mine\n  \"a\": 2\n}", "{\n  // mine\n  \"a\": 2\n}"},
		{"comments inside it", "", `{"s.k"/*1*/:/*2*/"v"/*3*/,"a":2}`, `{/*1*//*2*//*3*/"a":2}`},
		{"overridden below", "", `{"s.k": "v", "s.k": "mine"}`, `{"s.k": "mine"}`},
		{"given another value", "", `{"s.k": "mine"}`, `{"s.k": "mine"}`},
		{"already removed", "", `{"a": 2}`, `{"a": 2}`},
		{"had a value before", `null`, `{"a": 2, "s.k": "v"}`, `{"a": 2, "s.k": null}`},
	} {
		edit := Edit{Key: testKey, Value: testValue, Replaced: c.replaced}
		if got := mustParse(t, c.edited).revert(edit); got != c.want {
			t.Errorf("%s: got %q, want %q", c.name, got, c.want)
		}
	}
}

func TestRevertKeepsAFileValidThatGrewBelowTheEdit(t *testing.T) {
	text, edit := mustParse(t, "{}").set(testKey, testValue)
	text = strings.Replace(text, "\n}", "\n    ,\"a\": 1\n}", 1)
	if got, want := mustParse(t, text).revert(edit), "{\n    \"a\": 1\n}"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestSyntaxErrorsNameTheLine(t *testing.T) {
	for text, want := range map[string]string{
		"{\n\"a\": 1\n\"b\": 2}":                "3: invalid character '\"' after object value",
		"{\r\"a\": 1\r\"b\": 2}":                "3: invalid character",
		"/*\r\n\r\n*/{\r\n\"a\": tru}":          "4: invalid literal",
		"{\n\"a\": \"open\n\"b\": \"secret\"}":  "2: the string is not closed",
		"{}\n/*/":                               "2: the comment is not closed",
		"{\n\"a\": 1,\n":                        "3: parsing value: unexpected EOF",
		"{}\n{}":                                "2: invalid character '{' after top-level value",
		"{,}":                                   "1: invalid character ','",
		"\n[]":                                  "2: the settings are not an object",
		"\xff\xfe{\x00}\x00":                    "1: the file is UTF-16",
		"{\n\"path\": \"C:\\Users\\me\"\n}":     "2: invalid literal",
		"{\n<<<<<<< HEAD\n\"a\": 1\n=======\n}": "2: invalid character '<'",
	} {
		if _, err := parse(text); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

// otherSettings lists, as written, each top-level member that cannot hold testKey.
func otherSettings(doc document) []string {
	var others []string
	for _, member := range membersOf(doc.root) {
		if name := doc.decode(member.Name); name != string(testKey) && name != "s" {
			others = append(others, doc.text[member.Name.StartOffset:member.Value.EndOffset])
		}
	}
	return others
}

// comments is what the skeleton hides, without white space.
func comments(doc document) string {
	var hidden []byte
	for i := range len(doc.text) {
		if doc.skeleton[i] != doc.text[i] {
			hidden = append(hidden, doc.text[i])
		}
	}
	return strings.Join(strings.FieldsFunc(string(hidden), func(r rune) bool {
		return strings.ContainsRune(spaces+lineBreaks, r)
	}), "")
}

func FuzzSetAndRevert(f *testing.F) {
	for _, c := range setCases() {
		f.Add(c.before)
		f.Add(c.after)
	}
	f.Fuzz(func(t *testing.T, text string) {
		before, err := parse(text)
		plain, plainErr := hujson.Parse([]byte(text))
		// Unlike the editors, hujson lets a line comment run on past a lone CR.
		if err != nil && plainErr == nil && plain.Value.Kind() == '{' && !strings.Contains(text, "\r") {
			t.Fatalf("rejected plain JSON with comments: %v", err)
		}
		if err != nil {
			return
		}
		changed, edit := before.set(testKey, testValue)
		after := mustParse(t, changed)
		if got := after.get(testKey); got != testValue {
			t.Fatalf("%q has the value %q", changed, got)
		}
		if reverted := after.revert(edit); reverted != text {
			t.Fatalf("%q reverted to %q", changed, reverted)
		}
		edit.Digest = "" // as if the user had edited the file
		removed := mustParse(t, after.revert(edit))
		if got, want := removed.get(testKey), before.get(testKey); got != want {
			t.Fatalf("%q has the value %q, want %q", removed.text, got, want)
		}
		if comments(removed) != comments(before) {
			t.Fatalf("%q has other comments", removed.text)
		}
		for _, doc := range []document{after, removed} {
			if !slices.Equal(otherSettings(doc), otherSettings(before)) {
				t.Fatalf("%q has other settings", doc.text)
			}
		}
	})
}
