package hosts

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// placeProgram puts a script there that says where it is, and then becomes the stand-in.
func placeProgram(box *rig.Sandbox, path string) string {
	box.WriteFile(path, "#!/bin/sh\necho "+rig.Quote(path)+" >&2\nexec "+rig.Quote(box.Claude)+" \"$@\"\n", 0o755)
	return path
}

func prependPath(box *rig.Sandbox, programs ...string) {
	for _, program := range slices.Backward(programs) {
		box.Env["PATH"] = filepath.Dir(program) + ":" + box.Env["PATH"]
	}
}

// wantRan demands that the call started that program, once and supervised, with those arguments.
func wantRan(t *testing.T, box *rig.Sandbox, call []string, program string, args ...string) {
	t.Helper()
	result := box.Exec(rig.Program{Argv: call})
	steps.WantStatus(t, result, 0)
	if got := steps.TheOnlyStart(t, box).Args; result.Stderr != program+"\n" || !slices.Equal(got, args) {
		t.Errorf("ran %q with %q, want %s with %q", result.Stderr, got, program, args)
	}
	box.AwaitEnd("exited")
}

func TestEveryWayOfNamingTheProgram(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]func(*testing.T, *rig.Sandbox){
		"an absolute path, whatever its name": func(t *testing.T, box *rig.Sandbox) {
			box.Set("claude", box.Claude)
			program := placeProgram(box, box.Path("with space", "2.1.358"))
			wantRan(t, box, []string{box.Leash, program, "-p", "", "a b"}, program, "-p", "", "a b")
		},
		"node by its path": func(t *testing.T, box *rig.Sandbox) {
			node := placeProgram(box, box.Path("runtime", "node"))
			wantRan(t, box, []string{box.Leash, node, "cli.js", "-p", "hi"}, node, "cli.js", "-p", "hi")
		},
		"a bare node": func(t *testing.T, box *rig.Sandbox) {
			node, script := placeProgram(box, filepath.Join(box.Bin, "node")), box.Path("cli.js")
			box.WriteFile(script, "", 0o644)
			wantRan(t, box, []string{box.Leash, "node", script, "-p", "hi"}, node, script, "-p", "hi")
		},
		"after a double dash": func(t *testing.T, box *rig.Sandbox) {
			program := placeProgram(box, filepath.Join(box.Bin, "other"))
			wantRan(t, box, []string{box.Leash, "--", "other", "doctor"}, program, "doctor")
		},
		"the setting before PATH": func(t *testing.T, box *rig.Sandbox) {
			program := placeProgram(box, box.Path("chosen", "claude"))
			box.Set("claude", program)
			wantRan(t, box, []string{box.Leash, "-p", "hi"}, program, "-p", "hi")
		},
		"the first executable on PATH": func(t *testing.T, box *rig.Sandbox) {
			plain, program := box.Path("plain", "claude"), placeProgram(box, box.Path("first", "claude"))
			box.WriteFile(plain, "", 0o644)
			prependPath(box, plain, program)
			wantRan(t, box, []string{box.Leash, "-p", "hi"}, program, "-p", "hi")
		},
		"the usual install place": func(t *testing.T, box *rig.Sandbox) {
			rig.Check(t, os.Remove(filepath.Join(box.Bin, "claude")))
			program := placeProgram(box, filepath.Join(box.Home, ".local", "bin", "claude"))
			wantRan(t, box, []string{box.Leash, "-p", "hi"}, program, "-p", "hi")
		},
		"a path that is no program is claude's argument": func(t *testing.T, box *rig.Sandbox) {
			program, notes := placeProgram(box, box.Path("first", "claude")), box.Path("notes.txt")
			prependPath(box, program)
			box.WriteFile(notes, "", 0o644)
			wantRan(t, box, []string{box.Leash, notes, "-p"}, program, notes, "-p")
		},
		"a slash command is claude's argument": func(t *testing.T, box *rig.Sandbox) {
			program := placeProgram(box, box.Path("first", "claude"))
			prependPath(box, program)
			wantRan(t, box, []string{box.Leash, "/review", "-p"}, program, "/review", "-p")
		},
	} {
		steps.InParallel(t, name, rig.StandIn, test)
	}
}

func TestUnderTheNameClaudeEveryArgumentIsClaudes(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"stop"}, {"doctor"}, {"ps"}, {"help"}, {"/bin/sh", "-p"}, {"--", "word"}, {}} {
		steps.InParallel(t, strings.Join(args, " "), rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			link, program := steps.PlaceLink(t, box.Leash, box.Path("link", "claude")), placeProgram(box, box.Path("real", "claude"))
			prependPath(box, link, program)
			wantRan(t, box, append([]string{link}, args...), program, args...)
		})
	}
}

func TestTheLeashNeverFindsItselfAsClaude(t *testing.T) {
	t.Parallel()
	for name, impostor := range map[string]func(t *testing.T, box *rig.Sandbox, path string){
		"a link": func(t *testing.T, box *rig.Sandbox, path string) { steps.PlaceLink(t, box.Leash, path) },
		"a copy": func(t *testing.T, box *rig.Sandbox, path string) {
			binary, err := os.ReadFile(box.Leash)
			rig.Check(t, err)
			box.WriteFile(path, string(binary), 0o755)
		},
		"a script that calls the leash": func(_ *testing.T, box *rig.Sandbox, path string) {
			box.WriteFile(path, "#!/bin/sh\n"+limitDepth+"exec "+rig.Quote(box.Leash)+" \"$@\"\n", 0o755)
		},
		"a script that forks the leash": func(_ *testing.T, box *rig.Sandbox, path string) {
			box.WriteFile(path, "#!/bin/sh\n"+limitDepth+rig.Quote(box.Leash)+" \"$@\"\nexit $?\n", 0o755)
		},
		"a script that calls claude again": func(_ *testing.T, box *rig.Sandbox, path string) {
			box.WriteFile(path, "#!/bin/sh\n"+limitDepth+"exec claude \"$@\"\n", 0o755)
		},
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			link, path := steps.PlaceLink(t, box.Leash, box.Path("link", "claude")), box.Path("impostor", "claude")
			program := placeProgram(box, box.Path("real", "claude"))
			impostor(t, box, path)
			prependPath(box, link, path, program)
			wantRan(t, box, []string{link, "-p", "hi"}, program, "-p", "hi")
		})
	}
}

// limitDepth keeps a leash that does loop from filling the machine.
const limitDepth = "export DEPTH=x$DEPTH; [ $DEPTH != xxxxxxxx ] || exit 99\n"

func TestVersionAndHelpFlagsGoToClaude(t *testing.T) {
	t.Parallel()
	for flag, want := range map[string]string{"--version": spec.Version + "\n", "--help": "stand-in ran: --help\n"} {
		steps.InParallel(t, flag, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			if got := box.Verb(flag); got != (rig.Result{Stdout: want}) {
				t.Errorf("got %+v, want only %q", got, want)
			}
		})
	}
}

func TestTheVerbsHelpAndVersionAreTheLeashs(t *testing.T) {
	t.Parallel()
	for _, verb := range []string{"help", "version"} {
		steps.InParallel(t, verb, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			result := box.Verb(verb)
			steps.WantStatus(t, result, 0)
			if !strings.Contains(result.Stdout, "claude-leash") {
				t.Errorf("%s printed %q", verb, result.Stdout)
			}
			steps.WantClaudeNeverStarted(t, box)
		})
	}
}

func TestClaudesBackgroundServiceIsNotSupervised(t *testing.T) {
	t.Parallel()
	for _, args := range [][]string{{"daemon", "run"}, {"--bg-pty-host", "pty.sock"}, {"--bg-spare", "claim.sock"}} {
		steps.InParallel(t, args[0], rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			run := box.Spawn(rig.Program{Argv: append([]string{box.Leash, box.Claude}, args...)})
			rig.Eventually(t, "the service to start", func() bool { return len(box.Journal(spec.Started)) > 0 })
			if start := steps.TheOnlyStart(t, box); start.Process != run.Process || !slices.Equal(start.Args, args) {
				t.Errorf("the service is %v, want it in the leash's place, %d", start.Process, run.Process.PID)
			}
			box.WantOnly(run.Process)
		})
	}
}

func TestAClaudeThatCannotRun(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	missing, missingNode := box.Path("gone", "claude"), box.Path("gone", "node")
	plain, garbage := box.Path("plain", "claude"), box.Path("garbage", "claude")
	box.WriteFile(plain, "#!/bin/sh\n", 0o644)
	box.WriteFile(garbage, "\x00\x01\x02\x03", 0o755)
	for _, c := range []struct {
		args   []string
		env    rig.Env
		status int
		named  string
	}{
		{[]string{missing, "-p", "hi"}, nil, 127, missing},
		{[]string{missingNode, "cli.js"}, nil, 127, missingNode},
		{[]string{"--", "no-such-program"}, nil, 127, "no-such-program"},
		{[]string{"-p", "hi"}, rig.Setting("claude", missing), 127, missing},
		{[]string{plain, "-p", "hi"}, nil, 126, plain},
		{[]string{"--", plain}, nil, 126, plain},
		{[]string{garbage, "--input-format", "stream-json"}, nil, 126, garbage},
	} {
		result := box.Exec(rig.Program{Argv: append([]string{box.Leash}, c.args...), Env: c.env})
		steps.WantStatus(t, result, c.status)
		steps.WantNotice(t, result.Stderr, c.named)
		if result.Stdout != "" {
			t.Errorf("%q wrote %q to stdout", c.args, result.Stdout)
		}
	}
	steps.WantClaudeNeverStarted(t, box)
	box.AwaitOnly()
}
