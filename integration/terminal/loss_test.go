package terminal

import (
	"regexp"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// openDeafShell starts a shell that does not pass a hang-up on. The session's leader outlives it,
// so the kernel sends no SIGHUP either.
func openDeafShell(t *testing.T, box *rig.Sandbox) (terminal *rig.Terminal, shell rig.Process) {
	leader := steps.Script(box, "leader", "trap : HUP", rig.Quote(rig.BashCommand(t)...))
	terminal = box.OpenTerminal(rig.Program{Argv: []string{leader}})
	terminal.Status()
	shell = box.Track(terminal.Foreground())
	return terminal, shell
}

func TestAStoppedUIWhoseTerminalGoesAwayWithoutSIGHUP(t *testing.T) {
	t.Parallel()
	abandon := func(t *testing.T, box *rig.Sandbox) (shell, tree []rig.Process) {
		terminal, bash := openDeafShell(t, box)
		claude := steps.StartUI(t, box, terminal, "claude "+rig.Quote(box.StubbornMCP("mcp"))+rig.Enter)
		server, helper := box.MCP("mcp")
		terminal.Type(rig.CtrlZ)
		steps.WantPrompt(t, terminal, suspendedStatus)
		// A shell that ran would see EOF and exit, and the kernel would then hang up its stopped job.
		bash.Signal(syscall.SIGSTOP)
		rig.Eventually(t, "the shell to stop", bash.Stopped)
		terminal.HangUp()
		return []rig.Process{terminal.Process, bash}, []rig.Process{claude, server, helper}
	}
	steps.InParallel(t, "stays without the leash", rig.Real, func(t *testing.T, box *rig.Sandbox) {
		_, tree := abandon(t, box)
		steps.Outlast(t, "2s")
		box.WantAlive(tree...)
	})
	leashedBothWays(t, "leaves nothing", rig.Real, func(t *testing.T, box *rig.Sandbox) {
		shell, _ := abandon(t, box)
		box.AwaitOnly(shell...)
		box.AwaitEnd("hangup")
		steps.WantEmptyRegistry(t, box)
	})
}

func TestARunningClaudeWhoseTerminalGoesAwayWithoutSIGHUP(t *testing.T) {
	t.Parallel()
	steps.WithAndWithoutPty(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		box.Env = box.Env.With(rig.WithQuirks(rig.Quirks{IgnoreEOF: true}))
		status := box.Path("status")
		leader := steps.Script(box, "leader", "trap : HUP", "claude "+rig.Quote(box.StubbornMCP("mcp")), "echo $? >"+rig.Quote(status))
		terminal := box.OpenTerminal(rig.Program{Argv: []string{leader}})
		box.MCP("mcp")
		steps.WantAnswer(terminal)
		terminal.HangUp()
		if got := steps.AwaitFile(t, status); got != "129" {
			t.Errorf("the status is %s, want 129", got)
		}
		box.AwaitOnly()
		box.AwaitEnd("hangup")
	})
}

func TestClosingTheWindowOfTheRealUILeavesNothing(t *testing.T) {
	t.Parallel()
	steps.WithAndWithoutPty(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		shell := box.OpenShell()
		steps.StartUI(t, box, shell, "claude "+rig.Quote(box.StubbornMCP("mcp"))+rig.Enter)
		box.MCP("mcp")
		shell.HangUp()
		box.AwaitOnly()
		steps.WantEmptyRegistry(t, box)
	})
}

// A tmuxServer has its socket in the sandbox, and one pane with a shell.
type tmuxServer struct {
	t   *testing.T
	box *rig.Sandbox
}

func (s tmuxServer) argv(args ...string) []string {
	// The path is relative, for that of a socket has to be short.
	return append([]string{rig.Tool(s.t, "tmux"), "-S", "tmux.sock", "-f", "/dev/null"}, args...)
}

func (s tmuxServer) do(args ...string) string {
	s.t.Helper()
	result := s.box.Exec(rig.Program{Argv: s.argv(args...)})
	steps.WantStatus(s.t, result, 0)
	return result.Stdout
}

// await waits for a text in the pane, wherever its lines break: that depends on the length of the sandbox's path.
func (s tmuxServer) await(text string) {
	s.t.Helper()
	unwrapped := strings.NewReplacer(" ", "", "\n", "").Replace
	rig.Eventually(s.t, text+" in the pane", func() bool {
		return strings.Contains(unwrapped(s.do("capture-pane", "-p")), unwrapped(text))
	})
}

func startTmux(t *testing.T, box *rig.Sandbox) (tmux tmuxServer, client *rig.Terminal) {
	tmux = tmuxServer{t, box}
	client = box.OpenTerminal(rig.Program{Argv: tmux.argv(append([]string{"new-session"}, rig.BashCommand(t)...)...)})
	client.Await(`status 0`)
	return tmux, client
}

func TestDetachingFromTmuxEndsNothingAndKillingThePaneEndsAll(t *testing.T) {
	t.Parallel()
	steps.WithAndWithoutPty(t, rig.Real, func(t *testing.T, box *rig.Sandbox) {
		tmux, client := startTmux(t, box)
		claude := steps.StartUI(t, box, client, "claude "+rig.Quote(box.StubbornMCP("mcp"))+rig.Enter)
		server, helper := box.MCP("mcp")
		tmux.do("detach-client")
		box.AwaitDead(client.Process)
		client.HangUp()

		tmux.do("send-keys", "C-z")
		tmux.await("Stopped")
		tmux.do("send-keys", "clear; fg", "Enter")
		tmux.await(steps.UIPrompt)
		tmux.do("send-keys", "still-here")
		tmux.await("still-here")
		box.WantAlive(claude, server, helper)

		tmux.do("kill-pane")
		box.AwaitOnly()
	})
}

func TestKillingATmuxPaneEndsAStoppedClaude(t *testing.T) {
	t.Parallel()
	steps.WithAndWithoutPty(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		tmux, client := startTmux(t, box)
		client.Type("claude " + rig.Quote(box.StubbornMCP("mcp")) + rig.Enter)
		box.MCP("mcp")
		tmux.await("stand-in ready")
		client.Type(rig.CtrlZ)
		tmux.await("Stopped")
		tmux.do("kill-pane")
		box.AwaitOnly()
	})
}

func TestNohupOutlivesALogout(t *testing.T) {
	t.Parallel()
	logouts := map[string]func(*rig.Terminal){
		"exit":          func(shell *rig.Terminal) { shell.Type("exit" + rig.Enter) },
		"closed window": (*rig.Terminal).HangUp,
	}
	for name, logout := range logouts {
		leashedBothWays(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			shell, gate := box.OpenShell(), box.API.NewGate()
			shell.Run("nohup claude -p " + rig.Quote(string(gate.Prompt)) + " >../answer 2>&1 &")
			gate.AwaitRequest()
			logout(shell)
			box.AwaitDead(shell.Process)
			shell.HangUp()
			steps.Outlast(t, "1s")
			gate.Release()
			box.AwaitEnd("exited")
			if answer := steps.AwaitFile(t, box.Path("answer")); !strings.HasSuffix(answer, "ok") {
				t.Errorf("the answer is %q", answer)
			}
		})
	}
}

func TestAStoppedJobOnALiveTerminalIsLeftAlone(t *testing.T) {
	t.Parallel()
	steps.WithAndWithoutPty(t, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
		box.Set("terminal_idle_timeout", "2s")
		shell := box.OpenShell()
		claude := startStandIn(t, box, shell, "claude")
		shell.Type(rig.CtrlZ)
		steps.WantPrompt(t, shell, suspendedStatus)
		outlastTerminal(t, "3s")
		if !claude.Stopped() || len(box.Journal(spec.Signalled)) > 0 {
			t.Fatalf("%v has not been left stopped", claude)
		}
		foreground(t, shell, claude)
		steps.WantAnswer(shell)
	})
}

var (
	privateMode = regexp.MustCompile(`\x1b\[\?(\d+)([hl])`)
	keyboardSet = regexp.MustCompile(`\x1b\[(>[1-9]\d*u|<\d*u|>4;2m|>4(?:;0)?m)`)
)

// screenModes replays a terminal's output, and lists the modes that it leaves other than they were.
func screenModes(output string) []string {
	changed := map[string]bool{}
	for _, match := range privateMode.FindAllStringSubmatch(output, -1) {
		const lineWrap, visibleCursor = "7", "25"
		changed[match[1]] = (match[2] == "h") != (match[1] == lineWrap || match[1] == visibleCursor)
	}
	for _, match := range keyboardSet.FindAllStringSubmatch(output, -1) {
		if sequence := match[1]; strings.HasSuffix(sequence, "u") {
			changed["kitty keyboard"] = sequence[0] == '>'
		} else {
			changed["modifyOtherKeys"] = sequence == ">4;2m"
		}
	}
	var modes []string
	for mode, on := range changed {
		if on {
			modes = append(modes, mode)
		}
	}
	return modes
}

func TestTheTerminalIsUsableAfterSIGKILL(t *testing.T) {
	t.Parallel()
	for generation, victim := range []string{"claude", "guardian", "front"} {
		leashedBothWays(t, victim, rig.Real, func(t *testing.T, box *rig.Sandbox) {
			// Unlike an interactive bash, a script repairs nothing.
			terminal := box.OpenTerminal(rig.Program{Argv: []string{
				steps.Script(box, "caller", "read go", "claude", `echo "gave $?"`, box.Linger(rig.Linger{Name: "pause"}), `read line; echo "read $line"`),
			}})
			before := terminal.Modes()
			target := steps.StartUI(t, box, terminal, rig.Enter)
			if terminal.Modes() == before || len(screenModes(terminal.Bytes())) == 0 {
				t.Fatal("the UI has changed nothing")
			}
			for range generation {
				target = parentOf(box, target)
			}
			target.Signal(syscall.SIGKILL)
			terminal.Await("gave 137")
			box.AwaitOnly(terminal.Process, box.Child("pause"))
			if modes := screenModes(terminal.Bytes()); len(modes) > 0 || terminal.Modes() != before {
				t.Errorf("the terminal is left with %v and %v, and had %v", modes, terminal.Modes(), before)
			}
			box.Release("pause")
			terminal.Type("on" + rig.Enter)
			terminal.Await("read on")
		})
	}
}

func TestTheShellHasTheForegroundAfterSIGKILL(t *testing.T) {
	t.Parallel()
	for generation, victim := range []string{"claude", "guardian", "front"} {
		leashedBothWays(t, victim, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			steps.BeforeClaude(box, "stty -isig -echo")
			shell := box.OpenShell()
			before, _ := shell.Run("stty -g")
			target := startStandIn(t, box, shell, "claude "+rig.Quote(box.StubbornMCP("mcp")))
			for range generation {
				target = parentOf(box, target)
			}
			target.Signal(syscall.SIGKILL)
			steps.WantPrompt(t, shell, 137)
			box.AwaitOnly(shell.Process)
			if group := shell.Foreground(); group != shell.Process.PID {
				t.Errorf("group %d has the foreground", group)
			}
			if after, _ := shell.Run("stty -g"); after != before {
				t.Errorf("the terminal's modes were %s and are %s", before, after)
			}
		})
	}
}
