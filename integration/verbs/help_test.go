package verbs

import (
	"regexp"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

func TestHelpAgreesInItsThreeForms(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	overview := box.Verb("help").Stdout
	for _, flag := range []string{"-h", "--help"} {
		if shown := verbOnTerminal(t, box, nil, flag); shown != overview {
			t.Errorf("%s at a terminal shows:\n%s", flag, shown)
		}
	}
	_, list, _ := strings.Cut(overview, "Verbs:\n")
	list, _, _ = strings.Cut(list, "\n\n")
	if !strings.Contains(list, " park ") {
		t.Fatalf("found no list of verbs in:\n%s", overview)
	}
	oneDash := regexp.MustCompile(`[ \[]-[a-z]{2}`)
	for line := range strings.Lines(list) {
		verb, summary, _ := strings.Cut(strings.TrimSpace(line), " ")
		help := box.Verb("help", verb)
		steps.WantStatus(t, help, 0)
		steps.WantWords(t, help.Stdout, strings.TrimSpace(summary), "Usage:\n  claude-leash "+verb, "Example:\n  claude-leash "+verb)
		if box.Verb(verb, "--help") != help || box.Verb(verb, "-h") != help || oneDash.MatchString(help.Stdout) {
			t.Errorf("the help of %s differs between its forms, or has a long flag with one dash:\n%s", verb, help.Stdout)
		}
	}
	steps.WantWords(t, box.Verb("help", "log").Stdout, "  -n, --lines N ", "  -f, --follow ", "  --json ")
	steps.WantClaudeNeverStarted(t, box)
}

func TestALoneWordThatWasMeantAsAVerbIsNoPrompt(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	for word, verb := range map[string]string{
		"ls": "ps", "top": "ps", "PS": "ps", "swep": "sweep", "stauts": "status", "logs": "log", "prak": "park", "uninstall": "setup --undo",
	} {
		result := box.Verb(word)
		steps.WantStatus(t, result, 2)
		steps.WantNotice(t, result.Stderr, `did you mean "claude-leash `+verb+`"`, "claude-leash -- claude "+word)
	}
	steps.WantClaudeNeverStarted(t, box)

	wantPassed := func(call []string, args ...string) {
		t.Helper()
		before := len(box.Journal(spec.Started))
		box.Exec(rig.Program{Argv: slices.Concat(call, args)})
		if starts := box.Journal(spec.Started)[before:]; len(starts) != 1 || !slices.Equal(starts[0].Args, args) {
			t.Errorf("%q %q started %+v", call, args, starts)
		}
	}
	for _, args := range [][]string{{"hello"}, {"hi"}, {"mcp"}, {"update"}, {"-p"}, {"list the files"}, {"logs", "3f2a"}, {"-p", "ls"}} {
		wantPassed([]string{box.Leash}, args...)
	}
	wantPassed([]string{box.Leash, "--", "claude"}, "ls")
	wantPassed([]string{steps.PlaceLink(t, box.Leash, box.Path("link", "claude"))}, "ls")
}

func TestVerbsWarnOfABadSettingAndHonourTheGoodOnes(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{Bare: true}, rig.Background(box.Linger(rig.Linger{Name: "kept", Argv: []string{"my-indexer"}})))
	host.Result()
	kept := box.Child("kept")
	writeLeashConfig(box, "idle_timeout = 30\nidle_action: park\nidle_timeout = \"2d\"\nspare = [\"[\", \"*my-indexer*\"]\n")
	for _, line := range []string{"status", "ps", "sweep", "park --idle", "stop " + steps.PidOf(host.Process)} {
		result := box.Verb(strings.Fields(line)...)
		steps.WantStatus(t, result, 0)
		steps.WantWords(t, result.Stderr, "config.toml:1: idle_timeout", "config.toml:2: cannot read", "config.toml:3: ", "config.toml:4: spare")
	}
	box.AwaitDead(host.Process)
	box.WantAlive(kept)
}
