package hosts

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/process"
	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

func TestASessionIDIsNeverUsedAsAPath(t *testing.T) {
	t.Parallel()
	for name, id := range map[string]func(*rig.Sandbox) string{
		"climbing": func(*rig.Sandbox) string { return "../../../escaped" },
		"absolute": func(box *rig.Sandbox) string { return box.Path("escaped") },
		"overlong": func(*rig.Sandbox) string { return strings.Repeat("escaped", 100) },
	} {
		// The stand-in repeats the ID of its arguments on the wire and in the registry.
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(rig.Launch{Args: []string{"--session-id", id(box)}})
			steps.WantSaid(t, host, "supervised")
			var escaped []string
			rig.Check(t, filepath.WalkDir(box.Root, func(path string, entry fs.DirEntry, _ error) error {
				if strings.HasPrefix(entry.Name(), "escaped") && !strings.HasPrefix(path, filepath.Join(box.Config, "leash")) {
					escaped = append(escaped, path)
				}
				return nil
			}))
			if len(escaped) > 0 {
				t.Errorf("the ID became %v", escaped)
			}
			steps.Terminate(host)
		})
	}
}

func TestATornOrForeignRegistryFileIsNoHolder(t *testing.T) {
	t.Parallel()
	// Each case spoils, in one way, an entry that names a live process as the session's holder.
	with := func(changes rig.Object) func(rig.Object) string {
		return func(entry rig.Object) string {
			for key, value := range changes {
				entry[key] = value
			}
			return spec.JSON(entry)
		}
	}
	for name, spoil := range map[string]func(entry rig.Object) string{
		"torn":                  func(entry rig.Object) string { text := spec.JSON(entry); return text[:len(text)/2] },
		"empty":                 func(rig.Object) string { return "" },
		"not JSON":              func(rig.Object) string { return "\x00\xff\xfe" },
		"an array":              func(entry rig.Object) string { return "[" + spec.JSON(entry) + "]" },
		"wrong types":           with(rig.Object{"pid": "one", "procStart": []int{1}, "status": 3}),
		"a reused pid":          with(rig.Object{"procStart": "1"}),
		"another PID namespace": with(rig.Object{"pidDomain": "linux:0123456789abcdef0123456789abcdef:pid:[1]"}),
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			box.Set("on_conflict", "replace")
			bystander := box.Spawn(rig.Program{Argv: []string{"/bin/sh", "-c", "exec " + box.Linger(rig.Linger{Name: "bystander", Argv: []string{"claude"}})}}).Process
			box.Child("bystander")
			session := rig.NewSessionID()
			box.WriteFile(filepath.Join(box.Config, "sessions", fmt.Sprint(bystander.PID, ".json")), spoil(rig.Object{
				"pid": bystander.PID, "procStart": bystander.RegistryStart(), "pidDomain": process.RegistryDomain(),
				"sessionId": session, "cwd": box.Project, "kind": "interactive", "status": "idle",
			}), 0o600)

			host := box.Open(rig.Launch{Args: []string{"--session-id", session}})
			steps.WantSaid(t, host, "no holder")
			steps.Terminate(host)
			box.WantOnly(bystander)
			steps.WantNoNotice(t, host.Stderr())
		})
	}
}

func TestARegistryFullOfOddFilesDoesNotHangTheLeash(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	registry := filepath.Join(box.Config, "sessions")
	rig.Check(t, os.MkdirAll(filepath.Join(registry, "4000001.json"), 0o700))
	rig.Check(t, syscall.Mkfifo(filepath.Join(registry, "4000002.json"), 0o600))
	rig.Check(t, os.Symlink("nowhere", filepath.Join(registry, "4000003.json")))
	box.WriteFile(filepath.Join(registry, "notes.txt"), "not an entry", 0o600)

	host := box.Open(rig.Launch{Args: []string{"--session-id", rig.NewSessionID()}})
	steps.WantSaid(t, host, "started")
	steps.Terminate(host)
	if files := box.RegistryFiles(); len(files) != 4 {
		t.Errorf("the registry has %v, want the four odd files and no more", files)
	}
}

func TestAShortageOfDescriptorsNeverLeavesClaudeUnsupervised(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	var refusals int
	for limit := 4; limit < 16; limit++ {
		script := fmt.Sprintf(`ulimit -n %d; exec "$@"`, limit)
		result := box.Exec(rig.Program{Argv: []string{rig.Tool(t, "bash"), "-c", script, "bash", box.Leash, "-p", "hello"}})
		if strings.Contains(result.Stderr, "runs without the leash") {
			t.Errorf("with %d descriptors: %+v", limit, result)
		}
		if result.Exit.Code == 1 && strings.Contains(result.Stderr, "claude-leash: cannot supervise: ") {
			refusals++
		}
	}
	if refusals == 0 {
		t.Error("no limit was low enough")
	}
	box.AwaitOnly()
}
