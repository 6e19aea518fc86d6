package parking

import (
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// rewakeSettings has a Stop hook that, the first time, runs until the child "hook" is released, and then wakes the model.
func rewakeSettings(box *rig.Sandbox) rig.Object {
	once := "mkdir " + rig.Quote(box.Path("hook-ran")) + " 2>/dev/null || exit 0; "
	hook := rig.Object{"type": "command", "asyncRewake": true, "command": once + box.Linger(rig.Linger{Name: "hook"}) + "; echo the build broke >&2; exit 2"}
	detaching := rig.Object{"type": "command", "command": box.Linger(rig.Linger{Name: "worker", Detach: true})}
	return rig.Object{"hooks": rig.Object{"Stop": []rig.Object{{"hooks": []rig.Object{hook, detaching}}}}}
}

func awaitRewake(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	box.Release("hook")
	rig.Eventually(t, "the hook's message at the model", func() bool {
		turns := box.API.Turns()
		return strings.Contains(string(turns[len(turns)-1]), "the build broke")
	})
}

func TestARunningHookIsWork(t *testing.T) {
	t.Parallel()
	for _, claude := range []rig.Claude{rig.Real, rig.Previous} {
		steps.WhileParking(t, "stream/"+string(claude), claude, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(rig.Launch{Args: []string{"--settings=" + spec.JSON(rewakeSettings(box))}}, "hello")
			host.Result()
			first, hook := host.Claude(), box.Child("hook")
			steps.AwaitPSField(t, box, "why", "hook running")
			steps.Outlast(t, "300ms")
			box.WantAlive(first, hook)
			awaitRewake(t, box)
			// What the other hook has detached is no work.
			box.AwaitState(host.Process, "parked")
			box.WantAlive(box.Child("worker"))
		})
		steps.InParallel(t, "terminal/"+string(claude), claude, func(t *testing.T, box *rig.Sandbox) {
			box.LinkLeash()
			settings := rewakeSettings(box)
			settings["statusLine"] = rig.Object{"type": "command", "command": box.Linger(rig.Linger{Name: "status"})}
			box.WriteFile(box.Path("settings.json"), spec.JSON(settings), 0o600)
			steps.StartUI(t, box, box.OpenShell(), "claude --settings "+rig.Quote(box.Path("settings.json"))+" hello\n")
			box.Child("hook")
			steps.AwaitPSField(t, box, "why", "hook running")
			awaitRewake(t, box)
			box.Child("status")
			steps.AwaitPSField(t, box, "state", "idle")
		})
	}
}
