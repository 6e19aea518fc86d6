package hosts

import (
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestWithPtyACallerWithNoTerminal(t *testing.T) {
	t.Parallel()
	const terminals = `for fd in 0 1 2; do if [ -t $fd ]; then printf "$fd"; fi; done`
	for name, step := range map[string]struct {
		commands string
		want     rig.Result
	}{
		"gives claude one":         {`$wrap sh -c '` + terminals + `; stty size </dev/tty'`, rig.Result{Stdout: "0124 80\n"}},
		"keeps a piped prompt":     {`echo prompt | $wrap sh -c '` + terminals + `; cat' sh -p`, rig.Result{Stdout: "1prompt\n"}},
		"gets stderr apart":        {`$wrap sh -c 'echo out; echo err >&2; exit 3'`, rig.Result{Exit: rig.Exit{Code: 3}, Stdout: "out\n", Stderr: "err\n"}},
		"gets death by a signal":   {`exec $wrap sh -c 'printf last; kill -KILL $$'`, rig.Result{Exit: rig.Exit{Signal: 9}, Stdout: "last"}},
		"gets all of the output":   {`for i in 1 2 3 4 5; do $wrap cat ../binary | cmp - ../binary; done`, rig.Result{}},
		"sends any bytes":          {`$wrap cat <../binary | cmp - ../binary`, rig.Result{}},
		"sends a long line":        {`head -c 100000 /dev/zero | tr '\0' x | $wrap wc -c | tr -d ' '`, rig.Result{Stdout: "100000\n"}},
		"sends EOF at once":        {`$wrap cat </dev/null`, rig.Result{}},
		"sends EOF in mid-line":    {`printf 'a\nb' | $wrap cat`, rig.Result{Stdout: "a\nb"}},
		"sends EOF to each reader": {`echo a | $wrap sh -c 'cat; cat; cat; echo b'`, rig.Result{Stdout: "a\nb\n"}},
		"does not wait for stdin":  {`mkfifo open; $wrap echo done <>open`, rig.Result{Stdout: "done\n"}},
		"leaves early":             {`$wrap yes | head -n 1`, rig.Result{Stdout: "y\n"}},
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			box.Set("pty", "true")
			writeBinary(box, box.Path("binary"))
			if got := probe(t, box, box.Leash+" --", step.commands); got != step.want {
				t.Errorf("got %+v, want %+v", got, step.want)
			}
			box.WantOnly()
		})
	}
}

func TestWithPtyTheRealClaudeAnswers(t *testing.T) {
	t.Parallel()
	for name, commands := range map[string]string{"piped": "echo 'SAY: answer' | claude -p", "argument": "claude -p 'SAY: answer' </dev/null"} {
		steps.InParallel(t, name, rig.Real, func(t *testing.T, box *rig.Sandbox) {
			box.LinkLeash()
			box.Set("pty", "true")
			result := runStep(t, box, commands)
			steps.WantStatus(t, result, 0)
			if !strings.Contains(result.Stdout, "answer\n") {
				t.Errorf("got %+v", result)
			}
			box.WantOnly()
		})
	}
}

func TestWithPtyEOFEndsTheRealUI(t *testing.T) {
	t.Parallel()
	box := steps.LeashedBox(t, rig.Real)
	box.Set("pty", "true")
	started := box.TakeStartSlot()
	run := box.Spawn(stepOf(t, "claude"))
	rig.Eventually(t, "the UI", func() bool { return strings.Contains(run.Stdout(), steps.UIPrompt) })
	started()
	run.CloseInput()
	run.WantExit(0)
	box.WantOnly()
}

// This is why -p keeps a piped stdin.
func TestTheRealClaudeReadsNoPromptFromATerminal(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	shell := box.OpenShell()
	defer box.TakeStartSlot()()
	shell.Type("sh -c 'echo started; exec claude -p'" + rig.Enter)
	shell.Await("started\n")
	shell.Type("hello" + rig.Enter + rig.CtrlD)
	shell.Await("Input must be provided")
}

func TestPtyChangesNothingOnATerminal(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("pty", "true")
	shell := box.OpenShell()
	own, _ := shell.Run("tty")
	if leashed, _ := shell.Run(box.Leash + " -- tty"); leashed != own {
		t.Errorf("claude's terminal is %s, not %s", leashed, own)
	}
}
