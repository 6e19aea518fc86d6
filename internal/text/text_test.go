package text

import (
	"os/exec"
	"testing"
)

func TestAShellWordIsPrintableAndComesBackUnchanged(t *testing.T) {
	for _, word := range []string{"", "plain/path", "a b", "it's", "$(x) `y` !z *", "é ü", "new\nline", "\x1b[2J'\\", "\xff\xfe", "~", "a=b"} {
		quoted := ShellWord(word)
		shell := exec.Command("/bin/bash", "-c", "printf %s "+quoted)
		shell.Env = []string{}
		if got, err := shell.Output(); err != nil || string(got) != word || Printable(quoted) != quoted {
			t.Errorf("%q as %s came back as %q, %v", word, quoted, got, err)
		}
	}
}

func TestPrintable(t *testing.T) {
	for raw, want := range map[string]string{"é 日本": "é 日本", "a\x1b[0m\n": `a\x1b[0m\n`, "\u009b\u202e": `\u009b\u202e`, "\xff": `\xff`} {
		if got := Printable(raw); got != want {
			t.Errorf("%q: got %s, want %s", raw, got, want)
		}
	}
}
