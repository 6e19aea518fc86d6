package teardown

import (
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestCopiedTextCanBePastedAfterClaudeExits(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		// It takes a free display, and listens only on an abstract socket.
		x := box.Spawn(rig.Program{Argv: []string{rig.Tool(t, "Xvfb"), "-displayfd", "1", "-nolisten", "unix", "-nolisten", "tcp", "-noreset"}, Pipes: true})
		rig.Eventually(t, "the display", func() bool { return strings.HasSuffix(x.Stdout(), "\n") })
		box.Env["DISPLAY"] = ":" + strings.TrimSpace(x.Stdout())
		paste := func() string {
			return box.Exec(rig.Program{Argv: []string{rig.Tool(t, "xclip"), "-o", "-selection", "clipboard"}}).Stdout
		}

		shell := box.OpenShell()
		steps.StartUI(t, box, shell, "claude"+rig.Enter)
		steps.Submit(t, box, shell, rig.Say("worth keeping"))
		shell.Await("worth keeping[^❯]*❯")
		steps.Registered(t, box, "idle")
		enterCommand(t, shell, "/copy")
		rig.Eventually(t, "the copied text", func() bool { return paste() == "worth keeping" })
		enterCommand(t, shell, "/exit")
		steps.WantPrompt(t, shell, 0)
		if text := paste(); text != "worth keeping" {
			t.Errorf("the clipboard has %q", text)
		}
	})
}
