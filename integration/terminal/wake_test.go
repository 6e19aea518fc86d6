package terminal

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// onWake has a wrapper script run commands before each claude that resumes.
func onWake(box *rig.Sandbox, commands string) {
	steps.BeforeClaude(box, `case "$*" in *--resume*) `+commands+`; esac`)
}

// typeSlowly presses one key at a time, as fast as a good typist.
func typeSlowly(press func(string), text string) {
	for _, key := range text {
		press(string(key))
		time.Sleep(50 * time.Millisecond)
	}
}

// pauseToAnswer is the rest from typing after which the leash lets a key answer a question. Nothing shows its end.
func pauseToAnswer() { time.Sleep(3 * time.Second) }

func TestNothingTypedForAFailedWakeReachesTheShell(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]struct {
		before, parked func(*rig.Sandbox)
		says           string
		status         int
	}{
		"claude fails": {before: func(box *rig.Sandbox) { onWake(box, `echo "claude is broken" >&2; exit 3`) }, says: "claude is broken", status: 3},
		"claude is gone": {
			before: func(box *rig.Sandbox) { steps.BeforeClaude(box, "") },
			parked: func(box *rig.Sandbox) { os.Remove(box.Claude) }, says: "wrapped/claude", status: 127,
		},
		"the folder is gone": {parked: func(box *rig.Sandbox) { os.RemoveAll(box.Project) }, says: "cannot wake", status: 1},
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			if failure.before != nil {
				failure.before(box)
			}
			shell := standInUI(t, box)
			parkNow(t, box)
			if failure.parked != nil {
				failure.parked(box)
			}
			line := "please: echo hi >" + box.Path("ran")
			typeSlowly(shell.Type, line[:20])
			shell.Type(line[20:] + rig.Enter + escapeKey + "[A" + rig.Enter)
			steps.WantWords(t, shell.Await(`to resume: cd [^\n]* --resume`)[0], failure.says)
			shell.Await("Ctrl-C")
			shell.Type("touch " + box.Path("ran") + rig.Enter)
			shell.Await("touch ")
			shell.Type(rig.CtrlC)
			steps.WantPrompt(t, shell, failure.status)
			if output, _ := shell.Run("ls " + box.Path("ran")); !strings.Contains(output, "No such file") || strings.Contains(shell.Text(), "command not found") {
				t.Error("the shell has run what was typed for claude")
			}
			steps.WantWords(t, shell.Text(), line)
			if modes := screenModes(shell.Bytes()[:strings.LastIndex(shell.Bytes(), "claude-leash:")]); len(modes) > 0 {
				t.Errorf("the terminal is left with %v", modes)
			}
		})
	}
}

func TestTheNoticeOfAFailedWakeEndsWithItsTerminalOrASignal(t *testing.T) {
	t.Parallel()
	for _, hangUp := range []bool{true, false} {
		steps.InParallel(t, fmt.Sprint("hang-up ", hangUp), rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			onWake(box, "exit 3")
			shell := standInUI(t, box)
			front, _ := parkNow(t, box)
			shell.Type("x")
			shell.Await("Ctrl-C")
			if hangUp {
				shell.HangUp()
			} else {
				front.Signal(syscall.SIGTERM)
				steps.WantPrompt(t, shell, 3)
			}
			box.AwaitDead(front)
		})
	}
}

func TestTheRealClaudeRefusesABrokenTranscriptAndTheShellGetsNothing(t *testing.T) {
	t.Parallel()
	box := paneBox(t)
	p := openPane(t, box)
	p.start("claude hello")
	p.await("● ok")
	_, id := steps.Registered(t, box, "idle")
	parkNow(t, box)
	transcript, err := os.ReadFile(box.TranscriptPath(id))
	rig.Check(t, err)
	box.WriteFile(box.TranscriptPath(id), strings.Repeat("x", len(transcript)), 0o600)
	typeSlowly(func(key string) { p.send(key) }, "go; touch ran"+rig.Enter)
	p.await("Ctrl-C")
	p.await("go; touch ran")
	p.send(rig.CtrlC)
	p.awaitShell(1)
	if _, err := os.Stat(filepath.Join(box.Project, "ran")); err == nil {
		t.Error("the shell has run what was typed for claude")
	}
}

// paneBox has the real claude behind a leash that parks terminals.
func paneBox(t *testing.T) *rig.Sandbox {
	box := steps.LeashedBox(t, rig.Real)
	box.Set("park_terminals", "true")
	return box
}

func TestWordsTypedDuringASlowWakeArriveInOrder(t *testing.T) {
	t.Parallel()
	inEachRenderer(t, func(t *testing.T, box *rig.Sandbox) {
		onWake(box, "stty sane; echo warming up; "+box.Linger(rig.Linger{Name: "slow"}))
		p := openPane(t, box)
		p.start("claude hello")
		p.await("● ok")
		parkNow(t, box)
		p.send("one ", "two ")
		p.await("warming up")
		for _, words := range []string{"three four ", pasted("five\rsix "), "seven eight "} {
			p.send(words)
			pauseToAnswer()
		}
		box.Release("slow")
		typeSlowly(func(key string) { p.send(key) }, "nine ten eleven twelve"+rig.Enter)
		awaitTurn(t, box, 1, "one two three four five\nsix seven eight nine ten eleven twelve")
	})
}

func TestCtrlCGivesUpAWakeThatHangs(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "a wake counts as hung after 10 s")
	box := rig.New(t, rig.StandIn)
	onWake(box, box.Linger(rig.Linger{Name: "hung"}))
	shell := standInUI(t, box)
	parkNow(t, box)
	shell.Type("my prompt")
	shell.Await("waking")
	rig.Eventually(t, "the run to end", func() bool {
		shell.Type(rig.CtrlC)
		time.Sleep(200 * time.Millisecond)
		return len(box.Log("end")) > 0
	})
	shell.Await(`to resume: .*my prompt`)
}

// The user has not trusted the new path, so claude asks.
func TestASessionWakesInItsRenamedFolderAndItsKeysAnswerNoDialog(t *testing.T) {
	t.Parallel()
	inEachRenderer(t, func(t *testing.T, box *rig.Sandbox) {
		p := openPane(t, box)
		folder, renamed := box.NewProject("app"), box.Path("renamed")
		p.start("cd " + folder + "; claude hello")
		p.await("● ok")
		parkNow(t, box)
		rig.Check(t, os.Rename(folder, renamed))
		prompt := "SAY: "
		for p.send(prompt); !strings.Contains(p.screen(), "Trust this folder"); prompt += "y" {
			typeSlowly(func(key string) { p.send(key) }, "y")
		}
		pauseToAnswer()
		p.send("2 echo hi >FILE" + rig.Enter)
		pauseToAnswer()
		steps.WantWords(t, p.screen(), "Trust this folder")
		p.send("\x1b[B")
		p.await(steps.UIPrompt + " Yes")
		p.send(rig.Enter)
		if turn := awaitTurn(t, box, 1, prompt+"2 echo hi >FILE"); !strings.Contains(string(turn), "hello") {
			t.Error("the conversation has been lost")
		}
		p.await("● y")
		if folder := p.format("#{pane_current_path}"); folder != renamed {
			t.Errorf("the pane is in %s", folder)
		}
		parkNow(t, box)
		p.enter("again")
		awaitTurn(t, box, 2, "again")
	})
}

func TestAWrapperThatAsksAtTheWakeGetsOnlyItsAnswer(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	onWake(box, `printf 'Token? '; read answer; echo "answered <$answer>"; `+box.Linger(rig.Linger{Name: "slow"}))
	shell := standInUI(t, box)
	parkNow(t, box)
	shell.Type("my ")
	shell.Await("Token")
	shell.Type("long ")
	pauseToAnswer()
	shell.Paste("secret")
	shell.Type(rig.Enter)
	shell.Await("answered <secret>")
	pauseToAnswer()
	shell.Type("prompt" + rig.Enter)
	box.Release("slow")
	awaitTurn(t, box, 1, "my long prompt")
}

func TestAClickOnlyWakes(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	got := box.Path("got")
	onWake(box, `stty raw -echo; printf '\033[?2004h────\r\n❯\302\240\r\n────\033[A\033[3G'; dd bs=1 count=1 of=`+got+`; exit`)
	shell := standInUI(t, box)
	parkNow(t, box)
	shell.Type("\x1b[<0;10;5M\x1b[<0;10;5m" + wheelUp)
	rig.Eventually(t, "the wake", func() bool { return wakes(box) == 1 })
	shell.Type("k")
	steps.WantPrompt(t, shell, 0)
	if first := steps.TextOfFile(t, got); first != "k" {
		t.Errorf("claude first got %q", first)
	}
}

func TestAParkedPaneSurvivesAnUpdateAndTheCleanUpOfItsTranscript(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	// Claude's updater moves a link, and deletes the old version.
	install := func(version string) {
		link := filepath.Join(box.Bin, "claude")
		rig.Check(t, os.Remove(link))
		rig.Check(t, os.Symlink(steps.Script(box, version, "exec "+rig.Quote(box.Claude)+` "$@"`), link))
	}
	install("old")
	shell := standInUI(t, box)
	_, id := steps.Registered(t, box, "idle")
	parkNow(t, box)
	install("new")
	rig.Check(t, os.Remove(box.Path("scripts", "old")))
	rig.Check(t, os.Remove(box.TranscriptPath(id)))
	shell.Type("again" + rig.Enter)
	steps.WantWords(t, string(awaitTurn(t, box, 1, "again")), "hello")
}

func TestAMessageFromAnotherSessionWakesAPane(t *testing.T) {
	t.Parallel()
	box := paneBox(t)
	p := openPane(t, box)
	p.start("claude --name bee --permission-mode default hello")
	p.await("● ok")
	parkNow(t, box)
	steps.SendTo(box.Open(rig.Launch{Bare: true}), "bee", "buzz")
	rig.Eventually(t, "a second answer", func() bool { return strings.Count(p.screen(), "● ok") == 2 })
	p.turn("and now?")
	turns := box.API.Turns()
	if count := strings.Count(turns[len(turns)-1].Get("messages").Raw, "buzz"); count != 1 {
		t.Errorf("the model has the message %d times", count)
	}
}
