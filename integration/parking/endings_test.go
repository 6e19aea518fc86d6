package parking

import (
	"fmt"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

func TestInterruptingOrClosingAParkedSessionStartsNoClaude(t *testing.T) {
	t.Parallel()
	box := steps.ParkingBox(t, rig.StandIn)
	host, _ := steps.OpenParked(t, box, rig.Launch{SDK: true})
	for _, subtype := range []string{"interrupt", "end_session"} {
		if reply := host.Call(subtype, nil); reply.Get("response.subtype").Str != "success" {
			t.Errorf("%s got %s", subtype, reply)
		}
	}
	host.WantExit(0)
	steps.WantNoNotice(t, host.Stderr())
	wantStarts(t, box, 1)
}

func TestASessionParksOnceAFloodOfRequestsIsAnswered(t *testing.T) {
	t.Parallel()
	box := steps.ParkingBox(t, rig.StandIn)
	host, _ := steps.OpenParked(t, box, rig.Launch{SDK: true})
	// They are held for the wake, and so are all open at once.
	const requests = 1100
	var flood strings.Builder
	for i := range requests {
		flood.WriteString(spec.JSON(rig.Object{"type": "control_request", "request_id": fmt.Sprint(i), "request": rig.Object{"subtype": "read_file"}}) + "\n")
	}
	_, err := host.Write([]byte(flood.String()))
	rig.Check(t, err)
	host.Reply(fmt.Sprint(requests - 1))
	steps.AwaitParked(t, box)
}

func TestAChangeOfModeThatCrossesAnEditorsExitIsReported(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		idleTimeout string
		code        int
	}{"idle": {"100ms", 124}, "stopped": {"off", 75}} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			box.Set("idle_timeout", c.idleTimeout)
			box.Set("idle_action", "exit")
			box.Set("grace", "1m")
			// The hook holds claude in its exit until the request has been written.
			box.AddHook(rig.Hook{Event: "SessionEnd", Command: box.Linger(rig.Linger{Name: "hook"})})
			host := box.Open(rig.Launch{Args: []string{"--no-session-persistence"}}, "hello")
			if host.Result(); name == "stopped" {
				box.Spawn(rig.Program{Argv: []string{box.Leash, "stop", fmt.Sprint(host.Process.PID)}})
			}
			box.Child("hook")
			host.Request("set_permission_mode", rig.Object{"mode": "plan"})
			box.Release("hook")
			host.WantExit(c.code)
			steps.WantNotice(t, host.Stderr(), "change of mode", "make it again")
		})
	}
}

func TestAResumeThatWritesNoTranscriptLeavesTheHolderAlone(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
		holder := box.Open(rig.Launch{}, "hello")
		resume := steps.ResumeArgs(holder.Result().SessionID())
		// This one stays, so its session shows on the wire and in the registry too.
		reader := box.Open(rig.Launch{SDK: true, Args: append(resume, "--no-session-persistence")})
		steps.WantSaid(t, reader, "reading")
		steps.WantSaid(t, holder, "still mine")
		reader.CloseInput()
		reader.WantExit(0)

		// What these do with the session is claude's business, and needs a desktop or a service.
		box.Claude = box.Path("hands-over")
		box.WriteFile(box.Claude, "#!/bin/sh\n", 0o755)
		for _, flag := range []string{"--bg", "--desktop"} {
			steps.WantStatus(t, box.Exec(rig.Program{Argv: append([]string{box.Leash, box.Claude, flag}, resume...)}), 0)
		}
		steps.WantSaid(t, holder, "mine all along")
	})
}
