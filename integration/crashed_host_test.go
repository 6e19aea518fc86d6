package integration

import (
	"syscall"
	"testing"

	"claude-leash/integration/rig"
)

// openWithTask returns a session that has a stubborn MCP server and a background task, and those processes.
func openWithTask(box *rig.Sandbox, launch rig.Launch) (host *rig.Host, session string, tree []rig.Process) {
	host = box.Open(withMCP(box, launch), rig.Background(box.Linger(rig.Linger{Name: "task"})))
	session = host.Result().SessionID()
	server, helper := box.MCP("mcp")
	return host, session, []rig.Process{host.Claude(), server, helper, box.Child("task")}
}

func TestACrashedHostLeavesNothing(t *testing.T) {
	t.Parallel()
	withEach(t, everyClaude, func(t *testing.T, box *rig.Sandbox) {
		host, session, _ := openWithTask(box, rig.Launch{Killable: true})
		host.Crash()
		box.AwaitOnly()
		box.AwaitEnd("peer-lost")
		wantEmptyRegistry(t, box)

		// An SDK host that refuses would be turned away by any holder that was left.
		resumed := box.Open(rig.Launch{SDK: true, Args: resumeArgs(session), Env: rig.Setting("on_conflict", "refuse")})
		if got := resumed.Ask("hello").SessionID(); got != session {
			t.Errorf("resumed %s, want %s", got, session)
		}
		wantNoNotice(t, resumed.Stderr())
	})
}

func TestWithoutTheLeashACrashedHostLeavesTheWholeTree(t *testing.T) {
	t.Parallel()
	withEach(t, newClaudes, func(t *testing.T, box *rig.Sandbox) {
		host, _, tree := openWithTask(box, rig.Launch{Killable: true, Bare: true})
		host.Crash()
		outlast(t, "2s")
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
	box.Open(rig.Launch{SDK: true, Args: resumeArgs(session)})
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

	editor, _, tree := openWithTask(box, rig.Launch{Killable: true})
	editor.Parent.Signal(syscall.SIGKILL)
	box.AwaitDead(append(tree, editor.Process)...)
	box.AwaitEnd("peer-lost")
	wantSaid(t, script, "still here")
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
	outlast(t, "1s")
	gate.Release()
	if got := awaitFile(t, output); got != "answer" {
		t.Errorf("the file has %q", got)
	}
	box.AwaitOnly()
	box.AwaitEnd("exited")
}
