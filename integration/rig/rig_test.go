package rig_test

import (
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// These tests run without the leash. They show that the rig sees what the other tests rely on it to see.

func TestMain(m *testing.M) { rig.Main(m) }

func TestTheStandInConversesLikeTheRealClaudes(t *testing.T) {
	t.Parallel()
	for _, claude := range []rig.Claude{rig.StandIn, rig.Real, rig.Old} {
		t.Run(string(claude), func(t *testing.T) {
			t.Parallel()
			box := rig.New(t, claude)
			gate := box.API.NewGate()
			host := box.Open(rig.Launch{Bare: true, Args: []string{box.StubbornMCP("mcp")}}, rig.Together(gate.Prompt, rig.Say("first answer")))
			gate.AwaitRequest()
			gate.Release()
			result := host.Result()
			if result.Get("result").Str != "first answer" || result.SessionID() != host.SessionID() {
				t.Fatalf("result %s, in session %s", result, host.SessionID())
			}
			host.Prompt(box.NeedsPermission())
			host.Allow(host.Await(rig.KindQuestion))
			host.Result()
			host.Ask(rig.Nohup(box.Linger(rig.Linger{Name: "server"})))
			_, helper := box.MCP("mcp")
			server := box.Child("server")

			host.Process.Signal(syscall.SIGTERM)
			host.WantExit(143)
			box.WantAlive(helper, server)
			if files := box.RegistryFiles(); len(files) > 0 {
				t.Errorf("the registry still has %v", files)
			}

			box.Open(rig.Launch{Bare: true, SDK: true, Args: []string{"--resume", result.SessionID()}}).Ask("again")
			turns := box.API.Turns()
			if !strings.Contains(turns[len(turns)-1].Get("messages").Raw, "first answer") || len(box.Transcript(result.SessionID())) == 0 {
				t.Error("the resumed conversation lacks its history")
			}
		})
	}
}

func TestASandboxKnowsItsOwnProcessesAndNoOthers(t *testing.T) {
	t.Parallel()
	neighbour := rig.New(t, rig.StandIn).Open(rig.Launch{Bare: true})
	var hidden rig.Process
	t.Run("sandbox", func(t *testing.T) {
		box := rig.New(t, rig.StandIn)
		host := box.Open(rig.Launch{Bare: true, Killable: true})
		host.Ask(rig.SpawnFrom(spec.FromMCP, box.Linger(rig.Linger{Name: "hidden", Detach: true, ClearEnv: true, IgnoreTerm: true})))
		hidden = box.Child("hidden")
		host.Crash()
		box.AwaitOnly(hidden)
		if alive := box.Alive(); len(alive) != 1 {
			t.Errorf("alive: %v, want only %v", alive, hidden)
		}
	})
	if hidden.Alive() || !neighbour.Process.Alive() {
		t.Errorf("after the cleanup: its own %v, the neighbour's %v", hidden, neighbour.Process)
	}
}

func TestStandInsNoticeThatTheyShareASession(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	session := box.Open(rig.Launch{Bare: true}).Ask("hello").SessionID()
	box.Open(rig.Launch{Bare: true, Args: []string{"--resume", session, "--fork-session"}})
	box.Open(rig.Launch{Bare: true, Args: []string{"--resume", session}})
	if overlaps := box.Journal(spec.Overlapped); len(overlaps) != 1 {
		t.Errorf("%d overlaps, want 1", len(overlaps))
	}
}

func TestTheDriverReportsHooksAndLocalTools(t *testing.T) {
	t.Parallel()
	sdk := rig.New(t, rig.Real).StartSDK(rig.SDKLaunch{Bare: true, Hooks: []string{"PreToolUse"}, LocalTool: true})
	sdk.Ask(rig.UseTool("mcp__local__echo", rig.Object{"text": "ping"}))
	sdk.Find("the hook", func(m rig.Message) bool { return m.Is(rig.KindHook) })
	sdk.Find("the tool", func(m rig.Message) bool { return m.Is(rig.KindLocalTool) && m.Get("text").Str == "ping" })
	if status := sdk.Call("mcpServerStatus"); status.Get("value.0.name").Str != "local" {
		t.Errorf("mcpServerStatus gave %s", status)
	}
	sdk.EndPrompts()
	if ended := sdk.Await(rig.KindEnded); ended.Get("error").Exists() {
		t.Errorf("the query failed: %s", ended)
	}
}
