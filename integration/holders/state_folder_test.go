package holders

import (
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// stateFiles returns the size of everything in the state folder that is not a folder.
func stateFiles(t *testing.T, box *rig.Sandbox) map[string]int64 {
	t.Helper()
	sizes := map[string]int64{}
	rig.Check(t, filepath.Walk(filepath.Join(box.Config, "leash"), func(path string, info fs.FileInfo, err error) error {
		if err == nil && !info.IsDir() {
			sizes[path] = info.Size()
		}
		return err
	}))
	return sizes
}

func TestTheStateFolderIsPrivateAndLiesBesideTheTranscripts(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Config = box.Path("elsewhere", "not yet made")
	box.Env["CLAUDE_CONFIG_DIR"] = box.Config
	steps.WantTakeover(t, box)
	info, err := os.Stat(filepath.Join(box.Config, "leash"))
	rig.Check(t, err)
	if info.Mode().Perm() != 0o700 {
		t.Errorf("the state folder has the mode %v", info.Mode())
	}
	if _, err := os.Stat(filepath.Join(box.Home, ".claude", "leash")); err == nil {
		t.Error("there is a state folder under HOME too")
	}
}

func TestAVeryLongHomeWorks(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Home = box.Path(strings.Repeat("long name ", 20), strings.Repeat("é", 100))
	box.Config, box.Env["HOME"] = filepath.Join(box.Home, ".claude"), box.Home
	rig.Check(t, os.MkdirAll(box.Home, 0o755))
	steps.WantTakeover(t, box)
}

func TestTwoConfigFoldersDoNotShareALock(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	args := []string{"--session-id", rig.NewSessionID()}
	first := box.Open(rig.Launch{Args: args})
	steps.WantSaid(t, box.Open(rig.Launch{Args: args, Env: rig.Env{"CLAUDE_CONFIG_DIR": box.Path("other")}}), "one")
	steps.WantSaid(t, first, "two")
}

func TestWithoutAStateFolderTheLeashSaysSoOnceAndSupervises(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	// A file in its place, because no mode stops root.
	box.WriteFile(filepath.Join(box.Config, "leash"), "", 0o600)
	host, _, _ := steps.OpenWithTask(box, rig.Launch{Args: []string{"--session-id", rig.NewSessionID()}})
	host.Ask("/clear")
	host.CloseOutput()
	host.WantExit(143)
	box.WantOnly()
	steps.WantNotice(t, host.Stderr(), "leash")
}

func TestTheLogTellsTheStoryAndNoSecret(t *testing.T) {
	t.Parallel()
	const secret = "hunter2"
	box := rig.New(t, rig.StandIn)
	box.Env["SERVICE_TOKEN"] = secret
	host := box.Open(rig.Launch{Args: []string{"--append-system-prompt", secret, "--settings={\"key\":\"" + secret + "\"}"}})
	host.Ask(rig.Together(
		rig.Say(secret),
		rig.Background(box.Linger(rig.Linger{Name: "task", Argv: []string{"deploy", secret}})),
		steps.DetachFromMCP(box, "", rig.Linger{Name: "killed", Argv: []string{"uploader", "--password=" + secret}}),
		steps.DetachFromMCP(box, "", rig.Linger{Name: "retitled", Title: "worker: token " + secret}),
		steps.DetachFromMCP(box, "CLAUDE_LEASH_KEEP=1 ", rig.Linger{Name: "spared", Argv: []string{"tunnel", secret}}),
	))
	killed, spared := box.Child("killed"), box.Child("spared")
	box.Child("retitled")
	box.Child("task")
	steps.WantStatus(t, box.Exec(rig.Program{Argv: []string{box.Leash, "-p", secret}}), 0)
	steps.Terminate(host)

	box.AwaitEnd("signal")
	steps.WantLogged(t, box, "killed", killed)
	steps.WantLogged(t, box, "spared", spared)
	if len(box.Log("start")) != 2 || len(box.Log("state")) == 0 {
		t.Errorf("the log has %d starts of 2, and %d changes of state", len(box.Log("start")), len(box.Log("state")))
	}
	for path := range stateFiles(t, box) {
		content, _ := os.ReadFile(path) // a socket has none
		if text := string(content); strings.Contains(text, secret) || strings.Contains(text, box.Env["ANTHROPIC_API_KEY"]) {
			t.Errorf("%s holds a secret:\n%s", path, text)
		}
	}
}

func TestTheStateFolderDoesNotGrowWithoutBound(t *testing.T) {
	t.Parallel()
	const runs, hugeLog = 20, 64 << 20
	box := rig.New(t, rig.StandIn)
	run := func() {
		steps.WantStatus(t, box.Exec(box.Program(rig.Launch{Args: []string{"--session-id", spec.NewUUID()}})), 0)
	}
	run()
	few := len(stateFiles(t, box))
	for range runs {
		run()
	}
	if files := stateFiles(t, box); len(files) > few {
		t.Errorf("%d files after one run, and after %d more: %v", few, runs, files)
	}

	// One generation of the log may be kept, but not all.
	for range 3 {
		rig.Check(t, os.Truncate(box.LogPath(), hugeLog))
		run()
		run()
	}
	var total int64
	for _, size := range stateFiles(t, box) {
		total += size
	}
	if total >= 2*hugeLog {
		t.Errorf("the folder holds %d MB", total>>20)
	}
	box.AwaitEnd("exited")
}
