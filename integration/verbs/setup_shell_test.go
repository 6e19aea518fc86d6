package verbs

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// startupFilesThatPreferLocalBin put ~/.local/bin, where claude installs itself, first on PATH as late as each shell
// allows. Like Debian's, this .profile does so after it has read .bashrc.
func startupFilesThatPreferLocalBin(shell string) map[string]string {
	const prefer = "PATH=\"$HOME/.local/bin:$PATH\"\n"
	return map[string]map[string]string{
		"bash": {".bashrc": "case $- in *i*) ;; *) return ;; esac\necho welcome\n" + prefer, ".profile": ". \"$HOME/.bashrc\"\n" + prefer},
		"zsh":  {".zshenv": "ZDOTDIR=$HOME/zsh\n", "zsh/.zshrc": "printf welcome\n" + prefer, "zsh/.zlogin": strings.TrimSpace(prefer)},
		"fish": {".config/fish/config.fish": "echo welcome\nfish_add_path --global $HOME/.local/bin\n"},
	}[shell]
}

// newShellUser has claude in ~/.local/bin, and the leash in a folder that is not on PATH.
func newShellUser(t *testing.T, shell string) *rig.Sandbox {
	box := rig.New(t, rig.StandIn)
	box.Env["SHELL"] = rig.Tool(t, shell)
	for name, text := range startupFilesThatPreferLocalBin(shell) {
		box.WriteFile(filepath.Join(box.Home, name), text, 0o644)
	}
	rig.Check(t, os.MkdirAll(filepath.Join(box.Home, ".local", "bin"), 0o755))
	rig.Check(t, os.Symlink(box.Claude, filepath.Join(box.Home, ".local", "bin", "claude")))
	return box
}

func appendToFile(t *testing.T, box *rig.Sandbox, name, text string) {
	path := filepath.Join(box.Home, name)
	box.WriteFile(path, steps.TextOfFile(t, path)+text, 0o644)
}

func TestTheLeashWinsInEveryKindOfShellAfterSetup(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "it starts many shells")
	for _, shell := range []string{"bash", "zsh", "fish"} {
		t.Run(shell, func(t *testing.T) {
			t.Parallel()
			box := newShellUser(t, shell)
			box.Env["XDG_DATA_HOME"] = filepath.Join(box.Home, "it's \"$HOME\" `id` (a) \\ * !! é\x1b[31m")
			link, bare := filepath.Join(box.Env["XDG_DATA_HOME"], "claude-leash", "bin", "claude"), filepath.Join(box.Home, ".local", "bin", "claude")
			wantFound := func(name, want string) {
				t.Helper()
				for _, flags := range [][]string{{"-i"}, {"-l", "-i"}, {"-l"}} {
					argv := append(append([]string{box.Env["SHELL"]}, flags...), "-c", `/bin/sh -c 'echo; command -v `+name+`'`)
					if got := box.Exec(rig.Program{Argv: argv}); !strings.HasSuffix(got.Stdout, "\n"+want+"\n") {
						t.Errorf("%s %s: want %s, got %+v", shell, flags, want, got)
					}
				}
			}

			steps.WantWords(t, box.Verb("setup").Stdout, "setup --shell")
			wantFound("claude", bare)
			before := box.Verb("doctor")
			steps.WantStatus(t, before, 1)
			steps.WantWords(t, before.Stdout, "FAIL  "+shell+" (login): claude is "+bare, "FAIL  "+shell+" (non-login): claude is "+bare, "setup --shell")

			edited := box.Verb("setup", "--shell")
			steps.WantStatus(t, edited, 0)
			wantFound("claude", link)
			wantFound("claude-leash", box.Leash)
			after := box.Verb("doctor")
			steps.WantStatus(t, after, 0)
			steps.WantWords(t, after.Stdout, "ok    "+shell+" (login)", "ok    "+shell+" (non-login)", "note  this terminal")
			if strings.Contains(edited.Stdout+after.Stdout, "\x1b") {
				t.Errorf("an escape sequence reached the terminal: %q", edited.Stdout+after.Stdout)
			}

			steps.WantStatus(t, box.Verb("setup", "--undo"), 0)
			for name, want := range startupFilesThatPreferLocalBin(shell) {
				if got := steps.TextOfFile(t, filepath.Join(box.Home, name)); got != want {
					t.Errorf("undo left %s as %q", name, got)
				}
			}
			box.AwaitOnly()
		})
	}
}

func TestAClaudeTypedInTmuxIsLeashedAfterSetup(t *testing.T) {
	t.Parallel()
	box := newShellUser(t, "bash")
	appendToFile(t, box, ".bashrc", "PS1='ready> '\n")
	steps.WantStatus(t, box.Verb("setup", "--shell"), 0)
	terminal := box.OpenTerminal(rig.Program{Argv: []string{rig.Tool(t, "tmux"), "-f", "/dev/null"}})
	terminal.Await("ready>")
	terminal.Type("shopt -q login_shell && claude" + rig.Enter)
	rig.Eventually(t, "a leashed claude", func() bool { return strings.Contains(box.Verb("ps", "--json").Stdout, `"leashed": true`) })
}

func TestDoctorSeesWhatStandsBeforePath(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "it starts many shells")
	rc := map[string]string{"bash": ".bashrc", "zsh": "zsh/.zshrc", "fish": ".config/fish/config.fish"}
	for name, c := range map[string]struct{ shell, line, want string }{
		"bash alias":            {"bash", `alias claude="KEY=secret ~/.local/bin/claude"`, "FAIL  bash (non-login): the alias claude runs HOME/.local/bin/claude"},
		"zsh alias":             {"zsh", `alias claude='npx some-package'`, "FAIL  zsh (non-login): the alias claude runs another program"},
		"fish alias":            {"fish", `alias claude="$HOME/.local/bin/claude"`, "FAIL  fish (non-login): the function claude runs HOME/.local/bin/claude"},
		"bash function":         {"bash", `claude() { "$HOME"/.local/bin/claude "$@"; }`, "FAIL  bash (non-login): the function claude runs HOME/.local/bin/claude"},
		"alias that adds flags": {"bash", `alias claude='claude --verbose'`, "ok    bash (non-login)"},
		"alias to the leash":    {"zsh", `alias claude=claude-leash`, "ok    zsh (non-login)"},
		"zsh function":          {"zsh", `claude() { command claude --verbose "$@"; }`, "ok    zsh (non-login)"},
		"fish alias with flags": {"fish", `alias claude='claude --verbose'`, "ok    fish (non-login)"},
		"a later installer":     {"bash", `PATH="$HOME/.local/bin:$PATH"`, "FAIL  bash (non-login): claude is HOME/.local/bin/claude"},
		"an early exit":         {"bash", `exec true`, "note  bash (non-login): gave no answer"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := newShellUser(t, c.shell)
			steps.WantStatus(t, box.Verb("setup", "--shell"), 0)
			appendToFile(t, box, rc[c.shell], c.line+"\n")
			got := box.Verb("doctor").Stdout
			steps.WantWords(t, got, strings.Replace(c.want, "HOME", box.Home, 1))
			if strings.Contains(got, "secret") {
				t.Errorf("doctor shows the alias's text:\n%s", got)
			}
		})
	}
}

func TestAStartupFileThatStopsEarlyIsNamed(t *testing.T) {
	t.Parallel()
	box := newShellUser(t, "bash")
	profile := filepath.Join(box.Home, ".profile")
	box.WriteFile(profile, "if true; then\r\n\ttrue\r\nfi\r\n", 0o644)
	result := box.Verb("setup", "--shell")
	steps.WantStatus(t, result, 1)
	steps.WantWords(t, result.Stderr, profile+" ends line 1 with CRLF")

	box.WriteFile(profile, "PATH=~/.local/bin:$PATH\nreturn\n", 0o644)
	steps.WantStatus(t, box.Verb("setup", "--shell"), 0)
	steps.WantWords(t, box.Verb("doctor").Stdout, "FAIL  bash (login)", "a return or an exec in ", profile, "ok    bash (non-login)")
}

func TestSetupAtATerminalOffersToEditTheStartupFiles(t *testing.T) {
	t.Parallel()
	for typed, want := range map[string]bool{"\n": true, "yes\n": true, "n\n": false, rig.CtrlD: false} {
		box := newShellUser(t, "bash")
		profile := filepath.Join(box.Home, ".profile")
		steps.WantWords(t, setUpAtTerminal(t, box, typed), profile, "[Y/n]")
		if got := steps.TextOfFile(t, profile); strings.Contains(got, "claude-leash") != want {
			t.Errorf("after %q, .profile is:\n%s", typed, got)
		}
		if again := setUpAtTerminal(t, box, "n\n"); strings.Contains(again, "[Y/n]") == want {
			t.Errorf("after %q, a second run shows:\n%s", typed, again)
		}
	}
}
