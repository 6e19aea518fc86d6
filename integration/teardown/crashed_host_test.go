package teardown

import (
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestACrashedHostLeavesNothing(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.EveryClaude, func(t *testing.T, box *rig.Sandbox) {
		host, session, _ := steps.OpenWithTask(box, rig.Launch{Killable: true})
		host.Crash()
		box.AwaitOnly()
		box.AwaitEnd("peer-lost")
		steps.WantEmptyRegistry(t, box)

		// An SDK host that refuses would be turned away by any holder that was left.
		resumed := box.Open(rig.Launch{SDK: true, Args: steps.ResumeArgs(session), Env: rig.Setting("on_conflict", "refuse")})
		if got := resumed.Ask("hello").SessionID(); got != session {
			t.Errorf("resumed %s, want %s", got, session)
		}
		steps.WantNoNotice(t, resumed.Stderr())
	})
}

func TestWithoutTheLeashACrashedHostLeavesTheWholeTree(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
		host, _, tree := steps.OpenWithTask(box, rig.Launch{Killable: true, Bare: true})
		host.Crash()
		steps.Outlast(t, "2s")
		box.WantAlive(tree...)
	})
}

func TestAResumeRightAfterACrashWaitsForTheOldTree(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("grace", "1s")
	host := box.Open(rig.Launch{SDK: true, Killable: true, Env: rig.WithQuirks(rig.Quirks{IgnoreTerm: true})})
	session := host.Ask(rig.Background(box.Linger(rig.Linger{Name: "task", IgnoreTerm: true}))).SessionID()
	claude, task := host.Claude(), box.Child("task")
	host.Crash()
	box.Open(rig.Launch{SDK: true, Args: steps.ResumeArgs(session)})
	if claude.Alive() || task.Alive() {
		t.Errorf("the new claude started beside %v and %v", claude, task)
	}
}

// Another process may hold the host's sockets, so that only the parent's exit tells.
func TestOnlyAnEditorRunEndsWithItsParent(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	script := box.Open(rig.Launch{SDK: true, Killable: true})
	script.Parent.Signal(syscall.SIGKILL)
	box.AwaitDead(script.Parent)

	editor, _, tree := steps.OpenWithTask(box, rig.Launch{Killable: true})
	editor.Parent.Signal(syscall.SIGKILL)
	box.AwaitDead(append(tree, editor.Process)...)
	box.AwaitEnd("peer-lost")
	steps.WantSaid(t, script, "still here")
}

func TestACommandThatWritesToAFileOutlivesItsShell(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	gate, output := box.API.NewGate(), box.Path("output")
	command := rig.Quote(box.Leash, "-p", string(rig.Together(gate.Prompt, rig.Say("answer"))))
	shell := box.Spawn(rig.Program{Argv: []string{"/bin/sh", "-c", command + " >" + rig.Quote(output) + " & read line"}})
	gate.AwaitRequest()
	shell.CloseStreams()
	shell.Wait()
	steps.Outlast(t, "1s")
	gate.Release()
	if got := steps.AwaitFile(t, output); got != "answer" {
		t.Errorf("the file has %q", got)
	}
	box.AwaitOnly()
	box.AwaitEnd("exited")
}
