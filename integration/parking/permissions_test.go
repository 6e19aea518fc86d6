package parking

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// verdictOn runs one tool call, denies it if claude asks, and returns "asked", "denied" or "allowed".
func verdictOn(host *rig.Host, call rig.Prompt) string {
	verdict := "allowed"
	host.Prompt(call)
	host.AwaitMatch("a result", func(m rig.Message) bool {
		if m.Is(rig.KindQuestion) {
			verdict = "asked"
			host.Answer(m, rig.Object{"behavior": "deny", "message": "no"})
		} else if verdict == "allowed" && m.Get("message.content.0.is_error").Bool() {
			verdict = "denied"
		}
		return m.Is(rig.KindResult)
	})
	return verdict
}

func wantVerdicts(t *testing.T, host *rig.Host, when string, verdicts map[rig.Prompt]string) {
	t.Helper()
	for call, want := range verdicts {
		if got := verdictOn(host, call); got != want {
			t.Errorf("%s, %s is %s, want %s", when, call, got, want)
		}
	}
}

func TestAWokenSessionKeepsTheRulesOfItsArgumentsAndFlagSettings(t *testing.T) {
	t.Parallel()
	box := steps.ParkingBox(t, rig.Real)
	read := func(path ...string) rig.Prompt {
		box.WriteFile(box.Path(path...), "text\n", 0o644)
		return rig.UseTool("Read", rig.Object{"file_path": box.Path(path...)})
	}
	verdicts := map[rig.Prompt]string{
		read("shared", "file"): "allowed", read("other"): "asked", read("project", "secret"): "denied", rig.Bash("touch a"): "denied",
	}
	host := box.Open(rig.Launch{Args: []string{"--add-dir", box.Path("shared"), "--disallowedTools=Bash(touch *)"}}, "hello")
	host.Result()
	host.Call("apply_flag_settings", rig.Object{"settings": rig.Object{"permissions": rig.Object{"deny": []string{"Read(/secret)"}}}})
	steps.AwaitParked(t, box)
	wantVerdicts(t, host, "after a wake", verdicts)
}

func TestAWokenSessionKeepsItsMode(t *testing.T) {
	t.Parallel()
	set := func(mode string) func(*rig.Sandbox, *rig.Host) {
		return func(_ *rig.Sandbox, host *rig.Host) { host.Call("set_permission_mode", rig.Object{"mode": mode}) }
	}
	byAnswer := func(box *rig.Sandbox, host *rig.Host) {
		updatePermissions(box, host, rig.Object{"type": "setMode", "mode": "dontAsk", "destination": "session"})
	}
	byClaude := func(_ *rig.Sandbox, host *rig.Host) { host.Ask(rig.UseTool("EnterPlanMode", rig.Object{})) }
	for name, c := range map[string]struct {
		claude rig.Claude
		arg    string
		change func(*rig.Sandbox, *rig.Host)
		want   string
	}{
		"bypass switched off":   {rig.StandIn, "--permission-mode=bypassPermissions", set("default"), "default"},
		"skipping switched off": {rig.StandIn, "--dangerously-skip-permissions", set("acceptEdits"), "acceptEdits"},
		"plan by the host":      {rig.StandIn, "--permission-mode=acceptEdits", set("plan"), "plan"},
		"by an answer":          {rig.Real, "--permission-mode=acceptEdits", byAnswer, "dontAsk"},
		"plan by claude":        {rig.Previous, "--permission-mode=acceptEdits", byClaude, "plan"},
	} {
		steps.WhileParking(t, name, c.claude, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(rig.Launch{Args: []string{c.arg}}, "hello")
			host.Result()
			c.change(box, host)
			steps.AwaitParked(t, box)
			host.Prompt("hello again")
			if mode := host.Await(rig.KindInit).Get("permissionMode").Str; mode != c.want {
				t.Errorf("the session woke in mode %s, want %s", mode, c.want)
			}
			if starts := box.Journal(spec.Started); len(starts) > 0 && slices.Contains(starts[len(starts)-1].Args, "--dangerously-skip-permissions") {
				t.Errorf("the woken claude skips permissions")
			}
		})
	}
}

func TestASkillsHooksKeepTheSessionAwake(t *testing.T) {
	t.Parallel()
	const skill = "---\nname: guard\ndescription: Forbids Bash.\nhooks:\n  PreToolUse:\n    - matcher: Bash\n      hooks:\n" +
		"        - type: command\n          command: exit 2\n---\nBe careful.\n"
	for claude, launch := range map[rig.Claude]rig.Launch{rig.Real: {}, rig.Previous: {SDK: true}} {
		steps.WhileParking(t, string(claude), claude, func(t *testing.T, box *rig.Sandbox) {
			box.WriteFile(filepath.Join(box.Project, ".claude", "skills", "guard", "SKILL.md"), skill, 0o644)
			host := box.Open(launch, "/guard")
			host.Result()
			steps.AwaitObstacle(t, box, "hooks that")
			wantVerdicts(t, host, "after the timeout", map[rig.Prompt]string{rig.Bash("touch a"): "denied"})
		})
	}
}

func TestWhatCannotBeRestoredIsNotParked(t *testing.T) {
	t.Parallel()
	unknownRequest := func(_ *rig.Sandbox, host *rig.Host) { host.Call("tighten_everything", nil) }
	for name, c := range map[string]struct {
		sdk      bool
		change   func(*rig.Sandbox, *rig.Host)
		obstacle string
	}{
		"an unknown request":            {true, unknownRequest, "does not know"},
		"an unknown request, by editor": {false, unknownRequest, "does not know"},
		"an unknown message":            {true, func(_ *rig.Sandbox, host *rig.Host) { host.Send(rig.Object{"type": "tighten"}) }, "does not know"},
		"a directory taken away": {false, func(box *rig.Sandbox, host *rig.Host) {
			updatePermissions(box, host, folderUpdate("removeDirectories", box.Home))
		}, "taken away"},
		"a directory added": {false, func(box *rig.Sandbox, host *rig.Host) {
			updatePermissions(box, host, folderUpdate("addDirectories", box.Home))
		}, "was added"},
		"a rule for the session": {false, func(box *rig.Sandbox, host *rig.Host) {
			updatePermissions(box, host, ruleUpdate("addRules", "ask", "Read", "/secret"))
		}, "rules for this session"},
	} {
		steps.WhileParking(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			host, _ := steps.OpenParked(t, box, rig.Launch{SDK: c.sdk})
			c.change(box, host)
			steps.AwaitObstacle(t, box, c.obstacle)
			steps.Outlast(t, "300ms")
			steps.WantSaid(t, host, "still awake")
			wantStarts(t, box, 2)
		})
	}
	steps.WhileParking(t, "no transcript", rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		host := box.Open(rig.Launch{SDK: true}, box.NeedsPermission())
		question := host.Await(rig.KindQuestion)
		// A file in place of its folder keeps the transcript from being written again.
		folder := filepath.Dir(box.TranscriptPath(host.SessionID()))
		rig.Check(t, os.RemoveAll(folder))
		box.WriteFile(folder, "", 0o600)
		host.Allow(question)
		host.Result()
		steps.AwaitObstacle(t, box, "without a transcript")
		steps.WantSaid(t, host, "still awake")
		wantStarts(t, box, 1)
	})
}
