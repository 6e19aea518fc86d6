package teardown

import (
	"context"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// addSlowSessionEnd adds a hook that runs until the child "hook" is released. finished reports whether it got to its end.
func addSlowSessionEnd(box *rig.Sandbox, hook rig.Hook) (finished func() bool) {
	box.Set("grace", "200ms")
	hook.Event, hook.Command = "SessionEnd", box.Linger(rig.Linger{Name: "hook"})+" && touch "+rig.Quote(box.Path("finished"))
	box.AddHook(hook)
	return func() bool {
		_, err := os.Stat(box.Path("finished"))
		return err == nil
	}
}

// wantHookToFinish releases the hook once the grace and the other steps of a teardown would be over.
func wantHookToFinish(t *testing.T, box *rig.Sandbox, finished func() bool) {
	t.Helper()
	hook := box.Child("hook")
	steps.Outlast(t, "3s")
	box.WantAlive(hook)
	box.Release("hook")
	rig.Eventually(t, "the end of the hook", finished)
	box.AwaitOnly()
}

func TestASessionEndHookFinishesAfterTheTerminalCloses(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		finished := addSlowSessionEnd(box, rig.Hook{Timeout: 60})
		// On a loaded machine, claude needs this long to start the hook.
		box.Set("grace", "2s")
		shell := box.OpenShell()
		steps.StartUI(t, box, shell, "claude"+rig.Enter)
		shell.HangUp()
		wantHookToFinish(t, box, finished)
	})
}

func TestASessionEndHookFinishesThoughTheHostKeepsSignalling(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, []rig.Claude{rig.Real, rig.Old}, func(t *testing.T, box *rig.Sandbox) {
		finished := addSlowSessionEnd(box, rig.Hook{Timeout: 60})
		host := box.Open(rig.Launch{}, "hello")
		host.Result()
		// The hook starts before any signal, as when an SDK closes a session.
		host.CloseInput()
		box.Child("hook")
		host.Process.Signal(syscall.SIGTERM)
		box.AwaitState(host.Process, "ending")
		host.Process.Signal(syscall.SIGTERM)
		wantHookToFinish(t, box, finished)
	})
}

func TestASessionEndHookOverHTTPGetsItsAnswer(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	box.Set("grace", "2s")
	requests := make(chan *http.Request, 1)
	answer, release := context.WithCancel(t.Context())
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, request *http.Request) {
		_, _ = io.Copy(io.Discard, request.Body)
		requests <- request
		<-answer.Done()
	}))
	t.Cleanup(server.Close)
	hook := `{"hooks":{"SessionEnd":[{"hooks":[{"type":"http","timeout":60,"url":"` + server.URL + `"}]}]}}`
	box.WriteFile(filepath.Join(box.Config, "settings.json"), hook, 0o600)
	host := box.Open(rig.Launch{}, "hello")
	host.Result()
	host.Process.Signal(syscall.SIGTERM)
	rig.Eventually(t, "the hook's request", func() bool { return len(requests) > 0 })
	steps.Outlast(t, "3s")
	if (<-requests).Context().Err() != nil {
		t.Error("claude was ended before the hook had its answer")
	}
	release()
	host.WantExit(143)
}

func TestAnAsyncSessionEndHookOutlivesClaudeAndOtherAsyncHooksDoNot(t *testing.T) {
	t.Parallel()
	bareAndLeashed(t, rig.Real, func(t *testing.T, box *rig.Sandbox, launch rig.Launch) {
		finished := addSlowSessionEnd(box, rig.Hook{Async: true})
		box.AddHook(rig.Hook{Event: "SessionStart", Command: box.Linger(rig.Linger{Name: "watcher"}), Async: true})
		host := box.Open(launch)
		watcher := box.Child("watcher")
		host.Ask("hello")
		host.CloseInput()
		host.WantExit(0)
		if !launch.Bare && watcher.Alive() {
			t.Error("the SessionStart hook outlived the run")
		}
		box.Release("watcher")
		wantHookToFinish(t, box, finished)
	})
}

func TestANewcomerWaitsForAnEndlessSessionEndHookAndIsNotRefused(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "the hook gets 25 s")
	box := rig.New(t, rig.StandIn)
	addSlowSessionEnd(box, rig.Hook{})
	box.Set("grace", "2s")
	old := box.Open(rig.Launch{}, "hello")
	session := old.Result().SessionID()
	newcomer := box.Start(rig.Launch{Args: steps.ResumeArgs(session)})
	hook := box.Child("hook")
	steps.Outlast(t, "10s")
	box.WantAlive(hook)
	newcomer.Call("initialize", nil)
	if hook.Alive() {
		t.Error("the newcomer started beside the hook")
	}
}
