package hosts

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// driveSDK runs one script under the real SDK, and returns what a program would see of it.
func driveSDK(t *testing.T, box *rig.Sandbox, bare bool) []string {
	first := box.StartSDK(rig.SDKLaunch{Bare: bare, Hooks: []string{"PreToolUse"}, LocalTool: true, Options: rig.Object{
		"permissionMode": "default", "mcpServers": rig.Object{"stubborn": box.StubbornMCPServer("mcp")},
	}})
	session := first.Ask(rig.Say("one")).SessionID()
	first.Ask(rig.UseTool("mcp__local__echo", rig.Object{"text": "two"}))
	first.Prompt(box.NeedsPermission())
	first.Answer(first.Await(rig.KindPermission), rig.Object{"behavior": "deny", "message": "not today"})
	first.Result()

	gate := box.API.NewGate()
	first.Prompt(gate.Prompt)
	gate.AwaitRequest()
	first.Call("interrupt")
	first.Result()
	first.Ask(rig.Say("three"))
	claude := first.Claude()
	box.MCP("mcp")
	first.Call("close")
	first.Await(rig.KindEnded)
	box.AwaitDead(claude)

	second := box.StartSDK(rig.SDKLaunch{Bare: bare, Options: rig.Object{"permissionMode": "default", "resume": session}})
	if resumed := second.Ask(rig.Say("four")).SessionID(); resumed != session {
		t.Errorf("resumed %s, want %s", resumed, session)
	}
	gate = box.API.NewGate()
	second.Prompt(gate.Prompt)
	second.Await(rig.KindInit)
	gate.AwaitRequest()
	second.Abort()
	second.Await(rig.KindEnded)
	if !bare {
		box.AwaitOnly(first.Process, second.Process)
	}

	seen := slices.Concat(summarise(first.Messages()), summarise(second.Messages()), steps.LeashLines(first.Stderr()+second.Stderr()))
	turns := box.API.Turns()
	return append(seen, fmt.Sprint(len(turns), " API calls, the last with replies: ", turns[len(turns)-1].Get(`messages.#(role=="assistant")#|#`)))
}

// summarise leaves out IDs, paths, times and status messages. The SDK's callbacks
// come after its messages, because timing decides how the two interleave.
func summarise(messages []rig.Message) []string {
	var stream, callbacks []string
	for _, m := range messages {
		line := m.Get(`[type,subtype,result,is_error,error,tool,text,message.content.#.type,message.content.#.text]`).Raw
		if m.Is("driver") {
			callbacks = append(callbacks, line)
		} else if !m.Is("system") || m.Is(rig.KindInit) {
			stream = append(stream, line)
		}
	}
	slices.Sort(callbacks)
	return append(stream, callbacks...)
}

func TestTheRealSDKGetsTheSameResultsAsWithoutTheLeash(t *testing.T) {
	t.Parallel()
	want := driveSDK(t, rig.New(t, rig.Real), true)
	got := driveSDK(t, rig.New(t, rig.Real), false)
	if !slices.Equal(got, want) {
		t.Errorf("with the leash:\n%s\nwithout:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
