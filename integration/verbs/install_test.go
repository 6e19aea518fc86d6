//go:build dist

package verbs

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

const releaseVersion = "1.2.3"

// An installation is one way to get the leash into a sandbox. Installing again is the upgrade.
type installation struct {
	prefix        string
	manual        string // below the prefix, as are the next two
	zshCompletion string
	notices       string
	install       func()
}

func (i installation) leash() string { return filepath.Join(i.prefix, "bin", "claude-leash") }

func userInstallation(box *rig.Sandbox, install func()) installation {
	return installation{
		filepath.Join(box.Home, ".local"), "share/man/man1/claude-leash.1", "share/zsh/site-functions/_claude-leash",
		"share/doc/claude-leash/THIRD-PARTY-NOTICES", install,
	}
}

func TestDist(t *testing.T) {
	dist := t.TempDir()
	runMake(t, rig.New(t, rig.StandIn), rig.ModuleRoot(t), "dist", "DIST="+dist, "VERSION="+releaseVersion)
	release := filepath.Join(dist, "claude-leash_"+releaseVersion+"_")

	t.Run("has every platform and its checksum", func(t *testing.T) { checkRelease(t, release) })
	t.Run("tarball", func(t *testing.T) {
		box := rig.New(t, rig.Real)
		rig.Check(t, os.Mkdir(filepath.Join(box.Home, ".local"), 0o755))
		checkInstallation(t, box, userInstallation(box, func() {
			runInstallTool(t, box, "tar", "-xzf", release+runtime.GOOS+"_"+runtime.GOARCH+".tar.gz",
				"-C", filepath.Join(box.Home, ".local"), "--strip-components=1")
		}))
	})
	t.Run("deb", func(t *testing.T) {
		if runtime.GOOS != "linux" {
			t.Skip("the .deb holds a Linux binary")
		}
		box := rig.New(t, rig.Real)
		checkInstallation(t, box, installation{
			box.Path("root", "usr"), "share/man/man1/claude-leash.1.gz", "share/zsh/vendor-completions/_claude-leash",
			"share/doc/claude-leash/copyright",
			func() { runInstallTool(t, box, "dpkg-deb", "-x", release+runtime.GOARCH+".deb", box.Path("root")) },
		})
	})
	t.Run("clone", func(t *testing.T) {
		box := rig.New(t, rig.Real)
		clone := box.Path("clone")
		checkInstallation(t, box, userInstallation(box, func() {
			runInstallTool(t, box, "git", "clone", "--quiet", "file://"+rig.ModuleRoot(t), clone)
			runMake(t, box, clone, "install", "VERSION="+releaseVersion)
			rig.Check(t, os.RemoveAll(clone))
		}))
	})
}

func checkRelease(t *testing.T, release string) {
	box := rig.New(t, rig.StandIn)
	var checksums []string
	sum := func(path string) string {
		checksums = append(checksums, fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(steps.TextOfFile(t, path))), filepath.Base(path)))
		return path
	}
	for _, arch := range []string{"amd64", "arm64"} {
		for _, goos := range []string{"darwin", "linux"} {
			runInstallTool(t, box, "tar", "-xzf", sum(release+goos+"_"+arch+".tar.gz"), "-C", box.Root)
			wantBuiltFor(t, box.Path("claude-leash", "bin", "claude-leash"), goos, arch)
		}
		if deb := sum(release + arch + ".deb"); runtime.GOOS == "linux" {
			runInstallTool(t, box, "dpkg-deb", "-x", deb, box.Path("root"))
			wantBuiltFor(t, box.Path("root", "usr", "bin", "claude-leash"), "linux", arch)
			if got := runInstallTool(t, box, "dpkg-deb", "-W", "--showformat=${Architecture} ${Version}", deb); got != arch+" "+releaseVersion {
				t.Errorf("%s calls itself %s", deb, got)
			}
		}
	}
	listed := slices.Sorted(strings.Lines(steps.TextOfFile(t, filepath.Join(filepath.Dir(release), "SHA256SUMS"))))
	if slices.Sort(checksums); !slices.Equal(listed, checksums) {
		t.Errorf("SHA256SUMS has %q, want %q", listed, checksums)
	}
}

func wantBuiltFor(t *testing.T, binary, goos, arch string) {
	t.Helper()
	build, err := buildinfo.ReadFile(binary)
	rig.Check(t, err)
	for _, want := range []debug.BuildSetting{{Key: "GOOS", Value: goos}, {Key: "GOARCH", Value: arch}, {Key: "CGO_ENABLED", Value: "0"}} {
		if !slices.Contains(build.Settings, want) {
			t.Errorf("the %s/%s binary was built with %v", goos, arch, build.Settings)
		}
	}
}

func wantNotices(t *testing.T, from installation) {
	t.Helper()
	build, err := buildinfo.ReadFile(from.leash())
	rig.Check(t, err)
	titles := []string{"The Go runtime and standard library"}
	for _, module := range build.Deps {
		titles = append(titles, module.Path+" "+module.Version)
	}
	notices := steps.TextOfFile(t, filepath.Join(from.prefix, from.notices))
	for _, title := range titles {
		_, notice, _ := strings.Cut(notices, " "+title+" ========\n")
		if notice, _, _ = strings.Cut(notice, "\n======== "); !strings.Contains(strings.ToLower(notice), "copyright") {
			t.Errorf("the notice of %s is %q", title, notice)
		}
	}
}

func checkInstallation(t *testing.T, box *rig.Sandbox, from installation) {
	from.install()
	for _, file := range []string{from.manual, from.zshCompletion, "share/bash-completion/completions/claude-leash",
		"share/fish/vendor_completions.d/claude-leash.fish"} {
		if steps.TextOfFile(t, filepath.Join(from.prefix, file)) == "" {
			t.Errorf("%s is empty", file)
		}
	}
	wantNotices(t, from)
	box.Leash = from.leash()
	if got := box.Verb("version").Stdout; !strings.HasPrefix(got, "claude-leash "+releaseVersion+" ") {
		t.Errorf("version says %q", got)
	}
	settings := giveVSCodeSettings(box, "{}")
	box.Verb("setup")
	box.Leash = gjson.Get(steps.TextOfFile(t, settings), `claudeCode\.claudeProcessWrapper`).Str
	if box.Leash != from.leash() {
		t.Fatalf("the wrapper is %q", box.Leash)
	}

	old := box.Open(rig.Launch{Killable: true})
	old.Ask(rig.Background(box.Linger(rig.Linger{Name: "task"})))
	task := box.Child("task")
	from.install()
	old.Ask("after the upgrade")

	box.Set("idle_timeout", "1s")
	parked := box.Open(rig.Launch{}, "before the removal")
	parked.Result()
	box.AwaitState(parked.Process, "parked")
	box.Verb("setup", "--undo")
	rig.Check(t, os.Remove(from.leash()))
	parked.Ask("after the removal")
	old.Ask("after the removal")
	box.WantAlive(task)

	parked.CloseStreams()
	old.Crash()
	box.AwaitOnly()
}

func TestDistUninstallLeavesNoEditorPointingAtAMissingFile(t *testing.T) {
	box := rig.New(t, rig.StandIn)
	settings := giveVSCodeSettings(box, "{}")
	runMake(t, box, rig.ModuleRoot(t), "install", "PREFIX=~/my apps")
	runMake(t, box, rig.ModuleRoot(t), "install", "DESTDIR="+box.Path("staged"))
	prefix := filepath.Join(box.Home, "my apps")
	box.Leash = filepath.Join(prefix, "bin", "claude-leash")
	box.Verb("setup")

	runMake(t, box, rig.ModuleRoot(t), "uninstall", "DESTDIR="+box.Path("staged"))
	if !strings.Contains(steps.TextOfFile(t, settings), box.Leash) {
		t.Error("removing another copy undid the setup")
	}
	runMake(t, box, rig.ModuleRoot(t), "uninstall", "PREFIX="+prefix)
	if got := steps.TextOfFile(t, settings); got != "{}" {
		t.Errorf("the settings are %q", got)
	}
	if left := runInstallTool(t, box, "find", prefix, box.Path("staged"), "-type", "f"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

func TestDistOneCommandSetsUpAnAccountWithoutLocalBinOnPath(t *testing.T) {
	box := rig.New(t, rig.StandIn)
	settings := giveVSCodeSettings(box, "{}")
	runMake(t, box, rig.ModuleRoot(t), "setup")
	leash := filepath.Join(box.Home, ".local", "bin", "claude-leash")
	found := runInstallTool(t, box, "bash", "-ic", `[ "$(command -v claude)" -ef "$0" ] && command -v claude-leash`, leash)
	if found != leash+"\n" || !strings.Contains(steps.TextOfFile(t, settings), leash) {
		t.Errorf("a new shell finds %q, and the settings are %s", found, steps.TextOfFile(t, settings))
	}
	runMake(t, box, rig.ModuleRoot(t), "uninstall")
	if left := runInstallTool(t, box, "find", box.Home, "-name", "*claude-leash*", "!", "-type", "d", "-o", "-name", ".bashrc"); left != "" {
		t.Errorf("left behind:\n%s", left)
	}
}

// runMake builds as the sandbox's user, with the developer's Go caches and no network.
func runMake(t *testing.T, box *rig.Sandbox, dir string, args ...string) {
	t.Helper()
	goEnv, err := exec.Command("go", "env", "-json", "GOROOT", "GOCACHE", "GOMODCACHE").Output()
	rig.Check(t, err)
	cmd := box.Command(rig.Program{Argv: append([]string{rig.Tool(t, "make")}, args...), Dir: dir, Env: rig.Env{
		"PATH":       gjson.GetBytes(goEnv, "GOROOT").Str + "/bin:" + box.Env["PATH"],
		"GOCACHE":    gjson.GetBytes(goEnv, "GOCACHE").Str,
		"GOMODCACHE": gjson.GetBytes(goEnv, "GOMODCACHE").Str,
		"GOPROXY":    "off",
	}})
	if output, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("make %q: %v\n%s", args, err, output)
	}
}

func runInstallTool(t *testing.T, box *rig.Sandbox, name string, args ...string) (stdout string) {
	t.Helper()
	result := box.Exec(rig.Program{Argv: append([]string{rig.Tool(t, name)}, args...)})
	if result.Exit != (rig.Exit{}) {
		t.Fatalf("%s %q: %+v", name, args, result)
	}
	return result.Stdout
}
