package teardown

import (
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// limitWords are how the leash names each feature that it has to do without.
var limitWords = map[string]string{"pidfd": "pidfd_open", "children": "/children", "subreaper": "subreaper"}

func holdsPidfd(p rig.Process) bool {
	folder := "/proc/" + strconv.Itoa(p.PID) + "/fd/"
	fds, _ := os.ReadDir(folder)
	return slices.ContainsFunc(fds, func(fd os.DirEntry) bool {
		target, _ := os.Readlink(folder + fd.Name())
		return strings.Contains(target, "pidfd")
	})
}

func TestEachFallbackEndsTheTreeWhenTheEditorDies(t *testing.T) {
	t.Parallel()
	for _, features := range []string{"pidfd", "children", "subreaper", "pidfd,children,subreaper"} {
		t.Run(features, func(t *testing.T) {
			t.Parallel()
			box := newBoxWithout(t, features)
			host, _, tree := steps.OpenWithTask(box, rig.Launch{Killable: true})
			host.Ask(steps.DetachFromMCP(box, "", rig.Linger{Name: "daemon", IgnoreTerm: true}))
			daemon, guardian := box.Child("daemon"), host.Guardian()

			if strings.Contains(features, "pidfd") && holdsPidfd(guardian) {
				t.Error("the guardian uses a pidfd")
			}
			if info, _ := daemon.Inspect(); strings.Contains(features, "subreaper") && info.Parent == guardian.PID {
				t.Error("the guardian has adopted the daemon")
			}
			if rows := box.PS(); len(rows) != 1 || rows[0].Processes < len(tree)+1 {
				t.Errorf("ps shows %+v, want at least %d processes", rows, len(tree)+1)
			}
			listing := box.Verb("ps")
			for feature := range strings.SplitSeq(features, ",") {
				if !strings.Contains(listing.Stdout+listing.Stderr, limitWords[feature]) {
					t.Errorf("ps does not say that it does without %s: %+v", feature, listing)
				}
			}

			// The sockets stay open, so that only the parent's exit tells.
			host.Parent.Signal(syscall.SIGKILL)
			box.AwaitOnly()
			box.AwaitEnd("peer-lost")
		})
	}
}

func TestOnlyASubreaperCatchesAHiderThatWasNeverSeen(t *testing.T) {
	t.Parallel()
	for name, features := range map[string]string{"subreaper": "", "no children file": "children", "tracker": "subreaper"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := newBoxWithout(t, features)
			killHiders(box)
			hides := box.Linger(rig.Linger{Name: "hider", Detach: true, ClearEnv: true})
			host := box.Open(rig.Launch{}, rig.SpawnFrom(spec.FromMCP, box.Linger(rig.Linger{Name: "gate"})+"; exec "+hides))
			host.Result()
			gate, _ := box.Child("gate").Inspect()
			shell, guardian := box.Track(gate.Parent), host.Guardian()

			guardian.Signal(syscall.SIGSTOP)
			rig.Eventually(t, "the guardian to stop", guardian.Stopped)
			box.Release("gate")
			hider := box.Child("hider")
			box.AwaitDead(shell)
			guardian.Signal(syscall.SIGCONT)

			if steps.Terminate(host); name == "tracker" {
				box.WantOnly(hider)
			} else {
				box.WantOnly()
			}
		})
	}
}

// underHidepid runs a program in namespaces of its own, without capabilities, and with a /proc that shows only
// what it may trace. PID 1 stays afterwards, or the kernel would do the leash's work.
func underHidepid(t *testing.T, box *rig.Sandbox, program rig.Program, statusFile string) rig.Program {
	script := rig.Quote(rig.Tool(t, "mount"), "-t", "proc", "-o", "hidepid=ptraceable", "proc", "/proc") + " || exit\n" +
		rig.Quote(rig.Tool(t, "setpriv"), "--bounding-set=-all", "--inh-caps=-all") + ` "$@"` + "\n" +
		"echo $? >" + rig.Quote(statusFile) + "\nexec " + box.Linger(rig.Linger{Name: "init"})
	unshare := []string{rig.Unshare(t), "--user", "--map-root-user", "--mount", "--pid", "--kill-child", "/bin/sh", "-c", script, "sh"}
	program.Argv = append(unshare, program.Argv...)
	return program
}

// findLingerer goes by the environment, because a process in another PID namespace announces a pid of that one.
func findLingerer(t *testing.T, box *rig.Sandbox, name string) rig.Process {
	t.Helper()
	var found rig.Process
	rig.Eventually(t, "the child "+name, func() bool {
		if _, err := os.Stat(spec.MarkPath(box.Root, name)); err != nil {
			return false
		}
		for _, p := range box.Alive() {
			if slices.Contains(p.Environ(), spec.LingerVar+"="+spec.JSON(rig.Linger{Name: name})) {
				found = p
			}
		}
		return found.PID != 0
	})
	return found
}

func TestWithHidepidAllThatShowsIsEndedAndTheRestHoldsNothingUp(t *testing.T) {
	t.Parallel()
	for name, features := range map[string]string{"subreaper": "", "no children file": "children", "tracker": "subreaper"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			box := newBoxWithout(t, features)
			// A program that may not be read may not be traced either.
			program, err := os.ReadFile(rig.StandIn.Path(t))
			rig.Check(t, err)
			unreadable, status := box.Path("unreadable", "lingerer"), box.Path("status")
			box.WriteFile(unreadable, string(program), 0o111)

			host := &rig.Host{Run: box.Spawn(underHidepid(t, box, box.Program(rig.Launch{}), status))}
			host.Ask(rig.SpawnFrom(spec.FromMCP, rig.Quote("env", spec.LingerVar+"="+spec.JSON(rig.Linger{Name: "hidden"}), unreadable)))
			host.Ask(rig.SpawnFrom(spec.FromMCP, box.Linger(rig.Linger{Name: "daemon", Detach: true})))
			hidden, daemon := findLingerer(t, box, "hidden"), findLingerer(t, box, "daemon")

			host.Prompt(rig.ExitWith(42))
			if code := steps.AwaitFile(t, status); code != "42" || daemon.Alive() {
				t.Errorf("status %s, and the daemon is %v", code, daemon)
			}
			box.WantAlive(hidden)
			steps.WantNoNotice(t, host.Stderr())
		})
	}
}

func TestPSSaysThatHidepidHidesProcesses(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	status := box.Path("status")
	run := box.Spawn(underHidepid(t, box, rig.Program{Argv: []string{box.Leash, "ps"}}, status))
	rig.Eventually(t, "a word on hidepid", func() bool { return strings.Contains(run.Stdout()+run.Stderr(), "hidepid") })
	if code := steps.AwaitFile(t, status); code != "0" {
		t.Errorf("status %s: %s", code, run.Stderr())
	}
}
