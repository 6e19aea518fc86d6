package integration

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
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
	gate.AwaitRequest()
	second.Abort()
	second.Await(rig.KindEnded)
	if !bare {
		box.AwaitOnly(first.Process, second.Process)
	}

	seen := slices.Concat(summarise(first.Messages()), summarise(second.Messages()), leashLines(first.Stderr()+second.Stderr()))
	turns := box.API.Turns()
	return append(seen, fmt.Sprint(len(turns), " API calls, the last with replies: ", turns[len(turns)-1].Get(`messages.#(role=="assistant")#|#`)))
}

// summarise leaves out IDs, paths and times, and the messages whose order depends on timing.
func summarise(messages []rig.Message) (lines []string) {
	for _, m := range messages {
		if m.Is("system") && !m.Is(rig.KindInit) || m.Is("driver/returned") {
			continue
		}
		lines = append(lines, m.Get(`[type,subtype,result,is_error,error,tool,text,message.content.#.type,message.content.#.text]`).Raw)
	}
	return lines
}

func TestTheRealSDKGetsTheSameResultsAsWithoutTheLeash(t *testing.T) {
	t.Parallel()
	want := driveSDK(t, rig.New(t, rig.Real), true)
	got := driveSDK(t, rig.New(t, rig.Real), false)
	if !slices.Equal(got, want) {
		t.Errorf("with the leash:\n%s\nwithout:\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}
