package holders

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// slowToExit makes a stand-in write its last record late enough for a hasty newcomer to be caught.
var slowToExit = rig.WithQuirks(rig.Quirks{SlowExit: 200 * time.Millisecond})

// watchForOverlaps makes each claude look, before it starts, for an earlier one that could still write.
func watchForOverlaps(t *testing.T, box *rig.Sandbox) (wantNone func()) {
	started, overlaps := box.Path("started"), box.Path("overlaps")
	box.WriteFile(started, "", 0o600)
	steps.BeforeClaude(box, `echo $$ >>`+rig.Quote(started)+`
while read -r pid; do
	if [ "$pid" != $$ ] && kill -0 "$pid" 2>/dev/null; then echo "$$ beside $pid" >>`+rig.Quote(overlaps)+`; fi
done <`+rig.Quote(started))
	return func() {
		t.Helper()
		if found, err := os.ReadFile(overlaps); err == nil {
			t.Errorf("claudes overlapped:\n%s", found)
		}
	}
}

// resumeSixTimes returns the seven hosts of one conversation, oldest first.
func resumeSixTimes(box *rig.Sandbox, launch rig.Launch) (hosts []*rig.Host, session string) {
	hosts = append(hosts, box.Open(steps.WithMCP(box, launch), "hello"))
	session = hosts[0].Result().SessionID()
	launch.Args = steps.ResumeArgs(session)
	for range 6 {
		hosts = append(hosts, box.Open(steps.WithMCP(box, launch)))
	}
	return hosts, session
}

// staleRecords counts the records that a stand-in wrote after a newer one had begun to write.
func staleRecords(box *rig.Sandbox, session string) (stale int) {
	var writers []int64
	for _, record := range box.Transcript(session) {
		writer := record.Get("pid").Int()
		if !slices.Contains(writers, writer) {
			writers = append(writers, writer)
		} else if writer != writers[len(writers)-1] {
			stale++
		}
	}
	return stale
}

func TestSixResumesLeaveOneClaude(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.EveryClaude, func(t *testing.T, box *rig.Sandbox) {
		wantNoOverlap := watchForOverlaps(t, box)
		hosts, session := resumeSixTimes(box, rig.Launch{Env: slowToExit})
		for _, replaced := range hosts[:6] {
			replaced.WantExit(0)
			steps.WantNoNotice(t, replaced.Stderr())
		}
		last := hosts[6]
		steps.WantSaid(t, last, "the only one")
		server, helper := box.MCP("mcp")
		box.AwaitOnly(last.Process, last.Guardian(), last.Claude(), server, helper)
		box.AwaitEnd("replaced")
		wantNoOverlap()
		if stale := staleRecords(box, session); stale > 0 {
			t.Errorf("%d stale records", stale)
		}
	})
}

// The real claude says that it is idle some time after the result.
func TestAnEditorRunThatHasItsResultWasNotCutShort(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	holder := box.Open(rig.Launch{Env: rig.WithQuirks(rig.Quirks{LateIdle: time.Hour})})
	box.Open(rig.Launch{Args: steps.ResumeArgs(holder.Ask("hello").SessionID())})
	holder.WantExit(0)
	steps.WantNoNotice(t, holder.Stderr())
}

func TestWithoutTheLeashSixResumesLeaveSevenClaudes(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	hosts, session := resumeSixTimes(box, rig.Launch{Bare: true})
	for _, old := range hosts[:6] {
		box.WantAlive(old.Process)
		old.CloseInput()
		old.Wait()
	}
	if stale := staleRecords(box, session); stale != 6 {
		t.Errorf("%d stale records, want one from each old claude", stale)
	}
}

func TestOfFiftyNewcomersExactlyOneIsLeft(t *testing.T) {
	rig.SkipIfQuick(t, "starts hundreds of processes")
	t.Parallel()
	race := func(launch rig.Launch) func(*testing.T, *rig.Sandbox) {
		return func(t *testing.T, box *rig.Sandbox) {
			first := box.Open(rig.Launch{}, "hello")
			launch := launch
			launch.Args = steps.ResumeArgs(first.Result().SessionID())
			first.CloseInput()
			first.Wait()
			wantNoOverlap := watchForOverlaps(t, box)

			initialize := spec.JSON(rig.Object{"type": "control_request", "request_id": "1", "request": rig.Object{"subtype": "initialize"}})
			var runs []*rig.Run
			for range 50 {
				run := box.Spawn(box.Program(launch))
				_, _ = run.Write([]byte(initialize + "\n")) // it may have lost already
				runs = append(runs, run)
			}
			for before := len(runs); before > 1; before = len(runs) {
				rig.Eventually(t, "another newcomer to leave", func() bool {
					runs = slices.DeleteFunc(runs, func(run *rig.Run) bool { return !run.Process.Alive() })
					return len(runs) < before
				})
			}
			if len(runs) == 0 {
				t.Fatal("none is left")
			}
			winner := &rig.Host{Run: runs[0]}
			steps.WantSaid(t, winner, "the winner")
			box.AwaitOnly(winner.Process, winner.Guardian(), winner.Claude())
			wantNoOverlap()
			steps.WantNoSharedSession(t, box)
		}
	}
	steps.WithEach(t, steps.EveryClaude, race(rig.Launch{}))
	steps.InParallel(t, "SDK hosts", rig.StandIn, race(rig.Launch{SDK: true}))
	steps.InParallel(t, "refusing", rig.StandIn, race(rig.Launch{Env: rig.Setting("on_conflict", "refuse")}))
}

func TestAnIDInTheArgumentsIsLockedBeforeClaudeStarts(t *testing.T) {
	t.Parallel()
	for _, spelling := range []string{"--resume ID", "--resume=ID", "-r ID", "--session-id ID", "--session-id=ID"} {
		steps.InParallel(t, spelling, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			session := rig.NewSessionID()
			holder := box.Open(rig.Launch{Args: []string{"--session-id", session}, Env: slowToExit})
			if !strings.HasPrefix(spelling, "--session-id") {
				holder.Ask("hello") // only a conversation can be resumed, and only an unused ID can be given
			}
			box.Open(rig.Launch{Args: strings.Fields(strings.Replace(spelling, "ID", session, 1))})
			holder.WantExit(0)
			steps.WantNoSharedSession(t, box)
		})
	}
}

func TestWhatIsNoRivalLeavesTheHolderAlone(t *testing.T) {
	t.Parallel()
	for name, args := range map[string]func(session string) []string{
		"another session": func(string) []string { return nil },
		"a fork":          func(session string) []string { return []string{"--resume", session, "--fork-session"} },
		"a fork with an ID": func(session string) []string {
			return []string{"--fork-session", "--session-id", rig.NewSessionID(), "-r", session}
		},
		"a fork of the latest":       func(string) []string { return []string{"--continue", "--fork-session"} },
		"the ID after a double dash": func(session string) []string { return []string{"--", "--resume=" + session} },
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			holder := box.Open(rig.Launch{})
			other := box.Open(rig.Launch{Args: args(holder.Ask("hello").SessionID())})
			steps.WantSaid(t, other, "one")
			steps.WantSaid(t, holder, "two")
			steps.WantRunning(t, box, holder)
		})
	}
}

func TestTheLockMovesWithTheSessionID(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
		holder := box.Open(rig.Launch{})
		before := holder.Ask("hello").SessionID()
		holder.Ask("/clear")
		after := holder.Ask("hello again").SessionID()

		box.Open(rig.Launch{Args: steps.ResumeArgs(before)})
		steps.WantSaid(t, holder, "untouched")
		box.Open(rig.Launch{Args: steps.ResumeArgs(after)})
		holder.WantExit(0)
		box.AwaitEnd("replaced")
	})
}

func TestAnIDThatIsKnownLateGoesThroughTheSameTable(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.EveryClaude, func(t *testing.T, box *rig.Sandbox) {
		holder := box.Open(rig.Launch{SDK: true})
		session := holder.Ask("hello").SessionID()
		newcomer := box.Open(rig.Launch{SDK: true, Args: []string{"--continue"}}, "hello again")
		holder.WantExit(75)
		if got := newcomer.Result().SessionID(); got != session {
			t.Errorf("continued %s, want %s", got, session)
		}
	})
	steps.InParallel(t, "holder at work", rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		gate := box.API.NewGate()
		holder := box.Open(rig.Launch{SDK: true}, gate.Prompt)
		gate.AwaitRequest()
		newcomer := box.Start(rig.Launch{SDK: true, Args: []string{"--continue"}})
		newcomer.Request("initialize", nil)
		rig.Eventually(t, "the newcomer to be held", newcomer.Claude().Stopped)
		newcomer.WantExit(75)
		steps.WantNotice(t, newcomer.Stderr())
		gate.Release()
		holder.Result()
		box.AwaitOnly(holder.Process, holder.Guardian(), holder.Claude())
	})
}

func TestTheLockHoldsThroughTheTeardownWhicheverLeashProcessIsKilled(t *testing.T) {
	t.Parallel()
	for name, victim := range map[string]func(*rig.Host) rig.Process{
		"front":    func(host *rig.Host) rig.Process { return host.Process },
		"guardian": (*rig.Host).Guardian,
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			box.Set("leftovers", "kill")
			holder := box.Open(rig.Launch{Env: slowToExit})
			session := holder.Ask(rig.Nohup(box.Linger(rig.Linger{Name: "stubborn", IgnoreTerm: true}))).SessionID()
			stubborn := box.Child("stubborn")
			victim(holder).Signal(syscall.SIGKILL)
			box.Open(rig.Launch{SDK: true, Args: steps.ResumeArgs(session), Env: rig.Setting("on_conflict", "refuse")})
			if stubborn.Alive() {
				t.Error("the new claude started before the old tree was gone")
			}
			steps.WantNoSharedSession(t, box)
		})
	}
}

func TestNoClaudeStartsBesideOneThatIsLeavingAfterItsLeashWasKilled(t *testing.T) {
	t.Parallel()
	steps.InParallel(t, "named in the lock", rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		wantOrphanAwaited(t, box, func(record string) string { return record })
	})
	// That is the record of a leash that was killed as it started claude, or of an older one.
	steps.InParallel(t, "not named", rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		wantOrphanAwaited(t, box, func(record string) string { return `{"format":1,"holder":` + gjson.Get(record, "holder").Raw + "}\n" })
	})
}

func wantOrphanAwaited(t *testing.T, box *rig.Sandbox, rewrite func(lockRecord string) string) {
	box.AddHook(rig.Hook{Event: "SessionEnd", Command: box.Linger(rig.Linger{Name: "hook"})})
	session := rig.NewSessionID()
	first := box.Open(rig.Launch{Args: []string{"--session-id", session}}, "hello")
	first.Result()
	claude, leash := first.Claude(), []rig.Process{first.Process, first.Guardian()}
	for _, p := range leash {
		p.Signal(syscall.SIGSTOP)
		rig.Eventually(t, "the stop", p.Stopped)
	}
	for _, p := range leash {
		p.Signal(syscall.SIGKILL)
	}
	box.AwaitDead(leash...)
	// Claude has had EOF and left the registry, and has one more record to write.
	box.Child("hook")
	lock := filepath.Join(box.Config, "leash", "locks", session+".lock")
	box.WriteFile(lock, rewrite(steps.AwaitFile(t, lock)), 0o600)

	early := box.Start(rig.Launch{Args: steps.ResumeArgs(session)})
	early.WantExit(75)
	steps.WantNotice(t, early.Stderr(), "pid "+steps.PidOf(claude), "its leash was killed")
	box.WantAlive(claude)

	late := box.Start(rig.Launch{Args: steps.ResumeArgs(session)})
	box.Release("hook")
	steps.WantSaid(t, late, "mine now")
	steps.WantNoSharedSession(t, box)
}
