package holders

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// A verdict is what becomes of a newcomer and the session's holder.
type verdict int

const (
	verdictRefuse  verdict = iota // the newcomer exits 75, and the holder stays
	verdictReplace                // the holder ends before the new claude starts
	verdictDefer                  // claude starts, to apply its own rules
)

var conflictPolicies = []string{"auto", "replace", "refuse"}

// A holding starts a claude that holds the session.
type holding func(t *testing.T, box *rig.Sandbox, session string) *rig.Run

func idleHolder(launch rig.Launch) holding {
	return func(_ *testing.T, box *rig.Sandbox, session string) *rig.Run {
		launch := launch
		launch.Args = []string{"--session-id", session}
		host := box.Open(launch, "hello")
		host.Result()
		return host.Run
	}
}

func workingHolder(launch rig.Launch) holding {
	return func(t *testing.T, box *rig.Sandbox, session string) *rig.Run {
		host, gate := &rig.Host{Run: idleHolder(launch)(t, box, session)}, box.API.NewGate()
		host.Prompt(gate.Prompt)
		gate.AwaitRequest()
		return host.Run
	}
}

func commandHolder(_ *testing.T, box *rig.Sandbox, session string) *rig.Run {
	gate := box.API.NewGate()
	run := box.Spawn(rig.Program{Argv: []string{box.Leash, "--session-id", session, "-p", string(gate.Prompt)}})
	gate.AwaitRequest()
	return run
}

func endingHolder(t *testing.T, box *rig.Sandbox, session string) *rig.Run {
	run := workingHolder(rig.Launch{SDK: true, Env: rig.WithQuirks(rig.Quirks{IgnoreTerm: true}).With(rig.Setting("grace", "2s"))})(t, box, session)
	run.Process.Signal(syscall.SIGTERM)
	rig.Eventually(t, "the teardown to begin", func() bool { return len(box.Journal(spec.Signalled)) > 0 })
	return run
}

func hostlessHolder(pipes bool) holding {
	return func(t *testing.T, box *rig.Sandbox, session string) *rig.Run {
		run := workingHolder(rig.Launch{Bare: true, Pipes: pipes})(t, box, session)
		run.CloseStreams()
		return run
	}
}

func TestTheConflictTable(t *testing.T) {
	t.Parallel()
	var (
		editor, sdk   = rig.Launch{}, rig.Launch{SDK: true}
		always        = func(v verdict) [3]verdict { return [3]verdict{v, v, v} }
		unlessRefused = [3]verdict{verdictReplace, verdictReplace, verdictRefuse}
		onlyIfForced  = [3]verdict{verdictRefuse, verdictReplace, verdictRefuse}
	)
	for _, row := range []struct {
		name     string
		hold     holding
		newcomer rig.Launch
		verdicts [3]verdict // in the order of conflictPolicies
		told     bool       // a replaced holder exits 75 and says why
	}{
		{"background session", idleHolder(rig.Launch{Bare: true, Env: rig.WithQuirks(rig.Quirks{Background: true})}), editor, always(verdictDefer), false},
		{"ending", endingHolder, sdk, always(verdictReplace), false},
		{"no leash and closed sockets", hostlessHolder(false), sdk, always(verdictReplace), false},
		{"no leash and closed pipes", hostlessHolder(true), sdk, always(verdictReplace), false},
		{"idle stream run", idleHolder(sdk), sdk, unlessRefused, true},
		{"working editor run, reopened tab", workingHolder(editor), editor, unlessRefused, true},
		{"working editor run, new SDK run", workingHolder(editor), sdk, onlyIfForced, true},
		{"working SDK run, new editor run", workingHolder(sdk), editor, onlyIfForced, true},
		{"command", commandHolder, editor, onlyIfForced, true},
		{"no leash", idleHolder(rig.Launch{Bare: true}), editor, onlyIfForced, false},
	} {
		for i, policy := range conflictPolicies {
			steps.InParallel(t, row.name+"/"+policy, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
				session := rig.NewSessionID()
				holder := row.hold(t, box, session)
				launch := row.newcomer
				launch.Args, launch.Env = steps.ResumeArgs(session), rig.Setting("on_conflict", policy)
				switch row.verdicts[i] {
				case verdictRefuse:
					wantRefusal(t, box, box.Start(launch), holder)
					steps.TheOnlyStart(t, box)
				case verdictDefer:
					box.Open(launch)
					steps.WantRunning(t, box, &rig.Host{Run: holder})
				case verdictReplace:
					steps.WantSaid(t, box.Open(launch), "mine now")
					holder.Wait()
					steps.WantNoSharedSession(t, box)
					if row.told {
						holder.WantExit(75)
						steps.WantNotice(t, holder.Stderr())
						box.AwaitEnd("replaced")
					}
				}
			})
		}
	}
}

func wantRefusal(t *testing.T, box *rig.Sandbox, newcomer *rig.Host, holder *rig.Run) {
	t.Helper()
	newcomer.WantExit(75)
	box.WantAlive(holder.Process)
	claude, notice := holder.Claude(), newcomer.Stderr()
	steps.WantNotice(t, notice, filepath.Base(box.Project), "claude-leash stop")
	if !strings.Contains(notice, strconv.Itoa(holder.Process.PID)) && !strings.Contains(notice, strconv.Itoa(claude.PID)) {
		t.Errorf("the refusal does not name the holder's pid: %s", notice)
	}
	if signals := box.Journal(spec.Signalled); len(signals) > 0 || newcomer.Stdout() != "" {
		t.Errorf("the refusal sent the signals %v and wrote %q", signals, newcomer.Stdout())
	}
}

func TestANewcomerNeverReplacesItsOwnAncestor(t *testing.T) {
	t.Parallel()
	for _, policy := range conflictPolicies {
		for name, launch := range map[string]rig.Launch{"leashed": {}, "no leash": {Bare: true}} {
			steps.InParallel(t, name+"/"+policy, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
				box.Set("on_conflict", policy)
				holder, output := box.Open(launch), box.Path("output")
				holder.Ask(rig.Bash("{ " + rig.Quote(box.Leash) + ` --resume "$CLAUDE_CODE_SESSION_ID" -p hello; echo "status $?"; } >` + rig.Quote(output) + " 2>&1"))
				said := steps.AwaitFile(t, output)
				steps.WantNotice(t, said)
				if !strings.HasSuffix(said, "status 75") {
					t.Errorf("the nested run gave %q", said)
				}
				steps.TheOnlyStart(t, box)
				steps.WantSaid(t, holder, "unharmed")
			})
		}
	}
}

// To the leash, a holder in another PID namespace or on another machine is a lock with nobody behind it.
func TestAHolderOutOfReachIsNeverReplaced(t *testing.T) {
	t.Parallel()
	for _, policy := range conflictPolicies {
		steps.InParallel(t, policy, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			session := rig.NewSessionID()
			path := filepath.Join(box.Config, "leash", "locks", session+".lock")
			rig.Check(t, os.MkdirAll(filepath.Dir(path), 0o700))
			lock, err := os.Create(path)
			rig.Check(t, err)
			defer lock.Close()
			rig.Check(t, syscall.Flock(int(lock.Fd()), syscall.LOCK_EX))

			newcomer := box.Start(rig.Launch{Args: []string{"--session-id", session}, Env: rig.Setting("on_conflict", policy)})
			newcomer.WantExit(75)
			steps.WantNotice(t, newcomer.Stderr())
			steps.WantClaudeNeverStarted(t, box)
		})
	}
}

func TestANewcomerWaitsForTheHoldersWorkToEnd(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	gate, session := box.API.NewGate(), rig.NewSessionID()
	holder := box.Open(rig.Launch{SDK: true, Args: []string{"--session-id", session}}, rig.Together(gate.Prompt, rig.Say("finished")))
	gate.AwaitRequest()
	newcomer := box.Start(rig.Launch{SDK: true, Args: steps.ResumeArgs(session)})
	initialize := newcomer.Request("initialize", nil)
	steps.Outlast(t, "500ms")
	steps.TheOnlyStart(t, box)

	gate.Release()
	newcomer.Reply(initialize)
	if result := holder.Result(); result.Get("result").Str != "finished" {
		t.Errorf("the holder's turn ended with %s", result)
	}
	holder.WantExit(75)
	steps.WantNoSharedSession(t, box)
}

func TestAClaudeWithoutALeashIsFoundInTheRegistry(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.EveryClaude, func(t *testing.T, box *rig.Sandbox) {
		holder, session, tree := steps.OpenWithTask(box, rig.Launch{Bare: true})
		gate := box.API.NewGate()
		holder.Prompt(gate.Prompt) // in mid-turn, no version leaves by itself on EOF
		gate.AwaitRequest()
		wantRefusal(t, box, &rig.Host{Run: box.Spawn(box.Program(rig.Launch{Args: steps.ResumeArgs(session)}))}, holder.Run)

		holder.CloseStreams()
		box.Open(rig.Launch{Args: steps.ResumeArgs(session)})
		if claude := tree[0]; claude.Alive() {
			t.Errorf("the new claude started beside %v", claude)
		}
		box.AwaitDead(tree...)
	})
}
