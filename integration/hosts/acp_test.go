package hosts

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// awaitAllParked waits until ps shows exactly these sessions, each parked.
func awaitAllParked(t *testing.T, box *rig.Sandbox, sessions []string) {
	t.Helper()
	rig.Eventually(t, "every chat to be parked", func() bool {
		rows := box.PS()
		return len(rows) == len(sessions) && !slices.ContainsFunc(rows, func(row rig.Row) bool {
			return row.State != "parked" || !slices.Contains(sessions, row.SessionID)
		})
	})
}

func TestChatsOfTheACPAdapterParkWakeAndEndWithIt(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	box.Set("idle_timeout", "2s")
	adapter := box.StartACP()
	names := []string{"apple", "banana", "cherry"}
	var sessions []string
	for _, name := range names {
		session := adapter.NewChat(name)
		adapter.Ask(session, rig.Say("this chat is about "+name))
		sessions = append(sessions, session)
	}
	awaitAllParked(t, box, sessions)
	if claudes := box.Registry(); len(claudes) > 0 {
		t.Errorf("the registry still has %+v", claudes)
	}

	for i, session := range sessions {
		if said := adapter.Ask(session, rig.Say("awake")); said != "awake" {
			t.Errorf("the woken chat about %s shows %q", names[i], said)
		}
		turns := box.API.Turns()
		conversation := turns[len(turns)-1].Get("messages").Raw
		for j, name := range names {
			if has := strings.Contains(conversation, "is about "+name); has != (i == j) {
				t.Errorf("the woken chat about %s remembers %s: %v", names[i], name, has)
			}
		}
	}

	// The adapter dies with one chat at work and two parked.
	adapter.Ask(sessions[0], rig.Background(box.Linger(rig.Linger{Name: "task"})))
	box.Child("task")
	box.MCP(names[0])
	rig.Eventually(t, "the quiet chats to park again", func() bool { return len(box.Registry()) == 1 })
	adapter.Process.Signal(syscall.SIGKILL)
	box.AwaitOnly()
	steps.WantEmptyRegistry(t, box)
	steps.WantNoNotice(t, adapter.Stderr())
}
