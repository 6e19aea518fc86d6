// Package steps has the steps and checks that tests on several topics share.
package steps

import (
	"os"
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

var (
	EveryClaude = []rig.Claude{rig.StandIn, rig.Real, rig.Previous, rig.Old}
	NewClaudes  = []rig.Claude{rig.StandIn, rig.Real}
)

// InParallel runs a parallel subtest in a sandbox of its own.
func InParallel(t *testing.T, name string, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, rig.New(t, claude))
	})
}

func WithEach(t *testing.T, claudes []rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	for _, claude := range claudes {
		InParallel(t, string(claude), claude, test)
	}
}

// ExitWhenIdle makes the sandbox's quiet sessions exit, instead of parking, after the timeout.
func ExitWhenIdle(box *rig.Sandbox, timeout string) {
	box.Set("idle_action", "exit")
	box.Set("idle_timeout", timeout)
}

// Outlast returns once a quiet session with that timeout, opened now, has been freed.
// A session that started its clock earlier and is still there did not time out.
func Outlast(t *testing.T, timeout string) {
	t.Helper()
	control := rig.New(t, rig.StandIn)
	ExitWhenIdle(control, timeout)
	control.Open(rig.Launch{}, "hello").Wait()
	control.AwaitEnd("idle")
}

// WantRunning fails if any run of the sandbox has ended, or has begun to.
func WantRunning(t *testing.T, box *rig.Sandbox, host *rig.Host) {
	t.Helper()
	box.WantAlive(host.Process)
	if ends := box.Log("end"); len(ends) > 0 {
		t.Fatalf("a run ended as %s", ends[0].Reason)
	}
	if signals := box.Journal(spec.Signalled); len(signals) > 0 {
		t.Fatalf("claude got signal %d", signals[0].Signal)
	}
}

// WantSaid runs a turn, to show that the session still works.
func WantSaid(t *testing.T, host *rig.Host, text string) {
	t.Helper()
	if result := host.Ask(rig.Say(text)); result.Get("result").Str != text {
		t.Fatalf("asked to say %q, got %s", text, result)
	}
}

func LeashLines(stderr string) []string {
	return slices.DeleteFunc(strings.Split(stderr, "\n"), func(line string) bool { return !strings.HasPrefix(line, "claude-leash:") })
}

// WantNotice demands exactly one line of the leash's own, with all of the words in it.
func WantNotice(t *testing.T, stderr string, words ...string) {
	t.Helper()
	lines := LeashLines(stderr)
	if len(lines) != 1 {
		t.Fatalf("want one line from the leash on stderr, got %q", stderr)
	}
	for _, word := range words {
		if !strings.Contains(lines[0], word) {
			t.Errorf("the line lacks %q: %s", word, lines[0])
		}
	}
}

func WantNoNotice(t *testing.T, stderr string) {
	t.Helper()
	if lines := LeashLines(stderr); len(lines) > 0 {
		t.Errorf("the leash should have been silent: %q", lines)
	}
}

func WantStatus(t *testing.T, result rig.Result, code int) {
	t.Helper()
	if result.Exit != (rig.Exit{Code: code}) {
		t.Fatalf("want status %d, got %v with stdout %q and stderr %q", code, result.Exit, result.Stdout, result.Stderr)
	}
}

func WantEmptyRegistry(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	if files := box.RegistryFiles(); len(files) > 0 {
		t.Errorf("claude's registry still has %v", files)
	}
}

func WantLogged(t *testing.T, box *rig.Sandbox, event string, p rig.Process) {
	t.Helper()
	if !slices.ContainsFunc(box.Log(event), func(entry rig.LogEntry) bool { return entry.PID == p.PID && entry.Program != "" }) {
		t.Errorf("the log does not name %v as %s", p, event)
	}
}

// TheOnlyStart returns how the sandbox's one stand-in claude was started.
func TheOnlyStart(t *testing.T, box *rig.Sandbox) spec.Event {
	t.Helper()
	starts := box.Journal(spec.Started)
	if len(starts) != 1 {
		t.Fatalf("claude started %d times, want once", len(starts))
	}
	return starts[0]
}

func WantClaudeNeverStarted(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	if starts := box.Journal(spec.Started); len(starts) > 0 {
		t.Errorf("claude started with %q", starts[0].Args)
	}
}

// WithMCP gives a launch the stubborn MCP server named "mcp".
func WithMCP(box *rig.Sandbox, launch rig.Launch) rig.Launch {
	launch.Args = append(slices.Clone(launch.Args), box.StubbornMCP("mcp"))
	return launch
}

func ResumeArgs(session string) []string { return []string{"--resume=" + session} }

// BeforeClaude makes later runs execute a shell script in claude's process, just before claude.
func BeforeClaude(box *rig.Sandbox, script string) {
	path := box.Path("wrapped", "claude")
	box.WriteFile(path, "#!/bin/sh\n"+script+"\nexec "+rig.Quote(box.Claude)+` "$@"`+"\n", 0o755)
	box.Claude = path
	box.Set("claude", path)
}

func AwaitFile(t *testing.T, path string) string {
	t.Helper()
	var content []byte
	rig.Eventually(t, "a line in "+path, func() bool {
		content, _ = os.ReadFile(path)
		return strings.HasSuffix(string(content), "\n")
	})
	return strings.TrimSpace(string(content))
}
