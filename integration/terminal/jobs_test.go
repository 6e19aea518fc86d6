package terminal

import (
	"fmt"
	"slices"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

const (
	suspendedStatus = 128 + int(syscall.SIGTSTP)
	// stoppedByKey is a job that no other signal than SIGTSTP has stopped.
	stoppedByKey = `(Stopped|Suspended: 18)  `
)

func TestTheRealUITakesKeysAndJobControl(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		before, _ := shell.Run("stty -g")
		claude := steps.StartUI(t, box, shell, "claude"+rig.Enter+"typedahead")
		steps.Submit(t, box, shell, " pasted é\nsecond line")
		if prompt := string(box.API.Turns()[0]); !strings.Contains(prompt, `typedahead`) || !strings.Contains(prompt, `pasted é\nsecond line`) {
			t.Errorf("the model did not get what was typed ahead and pasted: %s", box.API.Turns()[0].Get("messages"))
		}
		steps.Registered(t, box, "idle")

		shell.Resize(40, 150)
		shell.Await("─{150}")

		shell.Type(rig.CtrlZ)
		steps.WantPrompt(t, shell, suspendedStatus)
		awaitJob(t, shell, "jobs -l", stoppedByKey)
		awaitJob(t, shell, "bg", `tty output`)
		foreground(t, shell, claude)
		shell.Await(steps.UIPrompt)

		gate := box.API.NewGate()
		steps.Submit(t, box, shell, gate.Prompt)
		steps.Registered(t, box, "busy")
		shell.Type(rig.CtrlC)
		steps.Registered(t, box, "idle")
		shell.Type(rig.CtrlC + rig.CtrlC + rig.CtrlC)
		steps.WantPrompt(t, shell, 0)
		if after, _ := shell.Run("stty -g"); after != before {
			t.Errorf("the terminal's modes were %s and are %s", before, after)
		}
		box.AwaitOnly(shell.Process)
	})
}

func TestCtrlZStopsAWrapperScriptWithTheRealUI(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		claude := steps.StartUI(t, box, shell, steps.Script(box, "outer", "claude", `echo "claude gave $?"`, "read line", "exit $line")+rig.Enter)
		suspendAndQuit(t, box, shell, claude)
		shell.Await("claude gave 0")
		shell.Type("7" + rig.Enter)
		steps.WantPrompt(t, shell, 7)
	})
}

func TestCtrlZStopsAProgramThatIsAWrapperScript(t *testing.T) {
	t.Parallel()
	steps.WithAndWithoutPty(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		box.Set("claude", steps.Script(box, "inner", rig.Quote(box.Claude)+` "$@"`, "exit 7"))
		shell := box.OpenShell()
		suspendAndQuit(t, box, shell, steps.StartUI(t, box, shell, "claude"+rig.Enter))
		steps.WantPrompt(t, shell, 7)
		box.WantOnly(shell.Process)
	})
}

func suspendAndQuit(t *testing.T, box *rig.Sandbox, shell *rig.Terminal, claude rig.Process) {
	t.Helper()
	shell.Type(rig.CtrlZ)
	steps.WantPrompt(t, shell, suspendedStatus)
	rig.Eventually(t, "claude to stop", claude.Stopped)
	foreground(t, shell, claude)
	shell.Await(steps.UIPrompt)
	shell.Paste("/exit")
	shell.Await("exit")
	shell.Type(rig.Enter)
	box.AwaitDead(claude)
}

func TestKillEndsASuspendedRealUI(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		box.Set("grace", "45s") // a starved claude would be killed, and the status be 137
		shell := box.OpenShell()
		steps.StartUI(t, box, shell, "claude"+rig.Enter)
		shell.Type(rig.CtrlZ)
		steps.WantPrompt(t, shell, suspendedStatus)
		// Without the leash, claude stops again when it resets the terminal, and waits for fg.
		if awaitJob(t, shell, "kill %1", "Exit 143|tty output") != "Exit 143" {
			if len(box.Log("start")) > 0 {
				t.Error("the leashed job has stopped again")
			}
			shell.Type("fg" + rig.Enter)
			steps.WantPrompt(t, shell, 143)
		}
		box.AwaitOnly(shell.Process)
	})
}

func TestAPagerKeepsTheTerminal(t *testing.T) {
	t.Parallel()
	rig.Tool(t, "less")
	steps.EitherWay(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		shell, gate := box.OpenShell(), box.API.NewGate()
		started := box.TakeStartSlot()
		shell.Type(fmt.Sprintf(`claude -p "$(printf '%%s\n' %s)" | less; echo "gave ${PIPESTATUS[*]}"`, rig.Quote(string(gate.Prompt), string(rig.Say("paged")))) + rig.Enter)
		gate.AwaitRequest()
		started()
		gate.Release()
		shell.Await(`paged\n.*\(END\)`)
		shell.Type("q")
		shell.Await("gave 0 0")
	})
}

func TestAPagerAndClaudeTakeTurnsAtTheTerminal(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		beforeClaudeOnPath(box, `echo asking >&2; read first; echo "$first"; exec >/dev/null; `+box.Linger(rig.Linger{Name: "claude"}))
		shell := box.OpenShell()
		shell.Type(`claude --version | sh -c 'read first; read second </dev/tty; echo "$first+$second"'` + rig.Enter)
		shell.Await("asking")
		shell.Type("one" + rig.Enter + "two" + rig.Enter)
		shell.Await(`one\+two`)
		box.Release("claude")
		steps.WantPrompt(t, shell, 0)
	})
}

// beforeClaudeOnPath is beforeClaude for a run that may have no leash.
func beforeClaudeOnPath(box *rig.Sandbox, commands string) {
	steps.BeforeClaude(box, commands)
	box.Env["PATH"] = strings.Replace(box.Env["PATH"], box.Bin, box.Path("wrapped"), 1)
}

func TestJobControlOfAClaudeThatNeverTouchesTheTerminal(t *testing.T) {
	t.Parallel()
	commands := map[string]string{"alone": "claude -p %s", "in a pipeline": "claude -p %s | cat", "in a script": `sh -c 'claude -p "$0"; exit' %s`}
	for name, command := range commands {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
				shell, gate := box.OpenShell(), box.API.NewGate()
				shell.Type(fmt.Sprintf(command, rig.Quote(string(gate.Prompt))) + rig.Enter)
				claude, _ := steps.Registered(t, box, "busy")
				suspend := func() {
					job := shell.Foreground()
					shell.Type(rig.CtrlZ)
					steps.WantPrompt(t, shell, suspendedStatus)
					// As with a pager in a script, the shell does not wait for a member that has caught the signal.
					rig.Eventually(t, "the whole job to stop", func() bool {
						return claude.Stopped() && !slices.ContainsFunc(box.Alive(), func(member rig.Process) bool {
							info, _ := member.Inspect()
							return info.Group == job && !info.Stopped
						})
					})
				}
				for range 3 {
					suspend()
					foreground(t, shell, claude)
				}
				suspend()
				awaitJob(t, shell, "bg", "Running")
				gate.Release()
				awaitJob(t, shell, "jobs -l", "Done")
			})
		})
	}
}

func TestCtrlCReachesClaudeOnce(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		shell.Type("claude -p " + rig.Quote(string(box.API.NewGate().Prompt)) + rig.Enter)
		steps.Registered(t, box, "busy")
		shell.Type(rig.CtrlC)
		steps.WantPrompt(t, shell, 0)
		startStandIn(t, box, shell, "claude")
		shell.Type(rig.CtrlC)
		steps.WantPrompt(t, shell, 0)
		if signals := box.Journal(spec.Signalled); len(signals) != 2 {
			t.Errorf("two runs got these signals: %v", signals)
		}
	})
}

func TestABackgroundJobStopsForInputAndCanBeKilled(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		awaitJob(t, shell, "claude &", "tty input")
		claude, _ := steps.Registered(t, box, "idle")
		foreground(t, shell, claude)
		steps.WantAnswer(shell)
		claude.Signal(syscall.SIGSTOP)
		steps.WantPrompt(t, shell, 128+int(syscall.SIGSTOP))
		awaitJob(t, shell, "kill -KILL %1", "Killed")
		box.AwaitOnly(shell.Process)
	})
}

func TestKeysThatClaudeDoesNotReadAreLeftForTheShell(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		shell, gate := box.OpenShell(), box.API.NewGate()
		shell.Type("claude -p " + rig.Quote(string(gate.Prompt)) + rig.Enter)
		gate.AwaitRequest()
		shell.Type("(exit 9)" + rig.Enter)
		gate.Release()
		steps.WantPrompt(t, shell, 0)
		steps.WantPrompt(t, shell, 9)
	})
}

// An interactive bash runs $(…) in its own process group, with the signals of job control ignored.
func TestCommandSubstitutionCanReadTheTerminal(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		if output, _ := shell.Run(`echo "<$(claude -p hello)>"`); output != "<ok>" {
			t.Errorf("got %q", output)
		}
		shell.Type(`echo "<$(claude | tail -n 1)>"` + rig.Enter)
		steps.Registered(t, box, "idle")
		shell.Type(string(rig.Say("typed")) + rig.Enter + rig.CtrlD)
		shell.Await("<typed>")
		steps.WantPrompt(t, shell, 0)
	})
}

// No shell could continue such a job, so the kernel does not stop it.
func TestCtrlZDoesNothingWhereClaudeLeadsTheTerminal(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		terminal := box.OpenTerminal(rig.Program{Argv: []string{rig.Tool(t, "env"), "claude"}})
		for range 3 {
			steps.WantAnswer(terminal)
			terminal.Type(rig.CtrlZ)
		}
		steps.WantAnswer(terminal)
	})
}

func TestStreamInputCanBeTyped(t *testing.T) {
	t.Parallel()
	steps.EitherWay(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		shell.Type("claude -p --input-format stream-json --output-format stream-json --verbose" + rig.Enter)
		steps.Registered(t, box, "idle")
		shell.Type(`{"type":"user","message":{"role":"user","content":"hello"}}` + rig.Enter)
		shell.Await(`"result":"ok"`)
		shell.Type(rig.CtrlD)
		steps.WantPrompt(t, shell, 0)
	})
}
