package holders

import (
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// After an upgrade, runs of the old binary go on beside the new one. A parked run has no registry entry, so only the lock
// and the control socket tell of it.
func TestTheReleasedLeashAndThisOneSeeReplaceAndStopEachOther(t *testing.T) {
	t.Parallel()
	released := rig.ReleasedLeash(t)
	for _, holderIs := range []string{"released", "new"} {
		for state, timeout := range map[string]string{"idle": "1h", "parked": "100ms"} {
			steps.InParallel(t, state+" holder, "+holderIs, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
				holders, others := released, box.Leash
				if holderIs == "new" {
					holders, others = others, holders
				}
				hold := func(mcp string) (*rig.Host, string) {
					box.Leash = holders
					holder := box.Open(rig.Launch{SDK: true, Args: []string{box.StubbornMCP(mcp)}, Env: rig.Setting("idle_timeout", timeout)}, "hello")
					session := holder.Result().SessionID()
					box.Leash = others
					if row := box.AwaitState(holder.Process, state); !row.Leashed || row.SessionID != session || row.Cwd != box.Project {
						t.Fatalf("the other leash lists session %s as %+v", session, row)
					}
					return holder, session
				}

				stopped, session := hold("first")
				steps.WantStatus(t, box.Verb("stop", session), 0)
				stopped.WantExit(75)
				box.AwaitOnly()
				steps.WantWords(t, box.Verb("log", session).Stdout, "claude-leash stop")

				replaced, session := hold("second")
				newcomer := box.Open(rig.Launch{SDK: true, Args: steps.ResumeArgs(session)})
				replaced.WantExit(75)
				box.AwaitEnd("replaced")
				steps.WantSaid(t, newcomer, "taken over")
				steps.WantNoSharedSession(t, box)
				box.AwaitOnly(newcomer.Process, newcomer.Guardian(), newcomer.Claude())
			})
		}
	}
}
