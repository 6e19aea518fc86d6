package cmdline

import (
	"slices"
	"strings"
	"testing"

	"claude-leash/internal/claude"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
)

const (
	firstID  = "11111111-1111-4111-8111-111111111111"
	secondID = "22222222-2222-4222-8222-222222222222"
)

func parseLine(line string) Invocation {
	return Parse(strings.Fields(strings.NewReplacer("ID1", firstID, "ID2", secondID).Replace(line)))
}

func TestTheSessionInTheArguments(t *testing.T) {
	for want, lines := range map[claude.SessionID][]string{
		firstID: {
			"claude --resume ID1", "claude --resume=ID1", "claude -r ID1", "claude -rID1", "claude -pr ID1 hello", "claude --session-id ID1",
			"claude --resume ID2 --resume ID1", "claude --resume ID2 --fork-session --session-id ID1", "node --no-warnings cli.js -r ID1",
			"claude --add-dir a b --resume ID1", "claude -p mcp --resume ID1",
		},
		"": {
			"claude", "claude --resume", "claude --resume name", "claude --resume ../../x", "claude --session-id ../x", "claude --continue",
			"claude --resume ID1 --fork-session", "claude --fork-session -r ID1", "claude -p -- --resume ID1", "claude --resume --model ID1",
			"claude --system-prompt --resume ID1", "claude mcp add x -r ID1", "claude --resume ID1 --help",
			"claude --resume ID1 --bg", "claude --desktop -r ID1", "claude -p --no-session-persistence --resume ID1",
		},
	} {
		for _, line := range lines {
			if got := parseLine(line).Session(); got != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}

func TestTheModeOnATerminal(t *testing.T) {
	for want, lines := range map[lifecycle.Mode][]string{
		lifecycle.Stream:   {"claude --input-format stream-json", "claude -p --input-format=stream-json"},
		lifecycle.Terminal: {"claude", "claude hello", "claude -c", "claude agents", "claude --append-system-prompt -p"},
		lifecycle.Command:  {"claude -p x", "claude -cp x", "claude --version", "claude mcp serve", "claude --bg x", "claude mcp add x -- y --input-format stream-json"},
	} {
		for _, line := range lines {
			if got := parseLine(line).Mode(nil, true); got != want {
				t.Errorf("%s: got %s, want %s", line, got, want)
			}
		}
	}
	stream, editor := parseLine("claude --input-format stream-json"), proc.Env{"CLAUDE_CODE_ENTRYPOINT=claude-vscode"}
	if stream.Mode(editor, false) != lifecycle.Editor || stream.Mode(editor.With("CLAUDECODE", "1"), false) != lifecycle.Stream {
		t.Error("an editor run is the extension's own, and no nested one")
	}
}

func TestALaunchersWordsAreNotClaudes(t *testing.T) {
	for line, want := range map[string]int{
		"claude fix claude": 1, "node --no-warnings cli.js x": 3, "env A=/x/claude claude hello": 3,
		"npx -y @anthropic-ai/claude-code hello": 3, "wrapper --name claude": 1,
	} {
		if got := parseLine(line).Prefix; got != want {
			t.Errorf("%s: %d words name the program, want %d", line, got, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	for _, seed := range []string{
		"--resume " + firstID, "-pcr" + firstID, "--debug --debug-to-stderr --verbose", "--add-dir a --debug --debug-to-stderr b",
		"--system-prompt --debug --debug-to-stderr", "-- --debug --debug-to-stderr", "--session-id ../x", "-d2e -", "daemon run", "-p- -=",
	} {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, line string) {
		argv := append([]string{"claude"}, strings.Split(line, " ")...)
		parsed := Parse(slices.Clone(argv))
		parsed.IsBackgroundService()
		if id := parsed.Session(); strings.ContainsAny(string(id), "/.\x00") {
			t.Errorf("the session %q is no safe file name", id)
		}
		if !slices.Equal(parsed.WithDebug(DebugStderr).Argv, argv) {
			t.Error("keeping the debug flags changed the line")
		}
		quiet := parsed.WithDebug(DebugOff)
		others := func(words []string) []string {
			return slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == "--debug" || word == "--debug-to-stderr" })
		}
		if !slices.Equal(others(quiet.Argv), others(argv)) || quiet.Session() != parsed.Session() || quiet.Mode(nil, true) != parsed.Mode(nil, true) {
			t.Errorf("dropping the debug flags made %q of %q", quiet.Argv, argv)
		}
	})
}
