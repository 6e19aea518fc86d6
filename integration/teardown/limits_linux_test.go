package teardown

import (
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// withoutPrivileges has the limit on processes apply to the program, which it never does to root.
func withoutPrivileges(t *testing.T, program rig.Program) rig.Program {
	if os.Getuid() == 0 {
		program.Argv = append([]string{
			rig.Tool(t, "setpriv"), "--reuid=65534", "--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override",
		}, program.Argv...)
	}
	return program
}

// forbidThreads is what a task that has used up its user's processes does to p, and it starves nothing else.
func forbidThreads(t *testing.T, box *rig.Sandbox, p rig.Process) {
	t.Helper()
	steps.WantStatus(t, box.Exec(withoutPrivileges(t, rig.Program{Argv: []string{rig.Tool(t, "prlimit"), "--nproc=1", "--pid", strconv.Itoa(p.PID)}})), 0)
}

func TestAtTheLimitOnProcessesTheLeashServesAndTearsDown(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "it sends megabytes")
	for name, end := range map[string]func(host *rig.Host, guardian rig.Process){
		"SIGTERM":         func(host *rig.Host, _ rig.Process) { host.Process.Signal(syscall.SIGTERM); host.WantExit(143) },
		"killed guardian": func(_ *rig.Host, guardian rig.Process) { guardian.Signal(syscall.SIGKILL) },
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			// As on a large machine, where the runtime would use a thread for each core.
			launch := steps.WithMCP(box, rig.Launch{Env: rig.Env{"GOMAXPROCS": "64"}})
			host := &rig.Host{Run: box.Spawn(withoutPrivileges(t, box.Program(launch)))}
			host.Ask(rig.Background(box.Linger(rig.Linger{Name: "task", IgnoreTerm: true})))
			guardian := host.Guardian()
			forbidThreads(t, box, host.Process)
			forbidThreads(t, box, guardian)

			// Long lines in both directions block the relay's reads and writes, and make the collector run.
			for range 4 {
				steps.WantSaid(t, host, strings.Repeat("x", 1<<20))
				host.Process.Signal(syscall.SIGWINCH)
			}
			end(host, guardian)
			box.AwaitOnly()
			if stderr := host.Stderr(); strings.Contains(stderr, "runtime") {
				t.Errorf("the leash has crashed: %.300s", stderr)
			}
		})
	}
}

func TestAShortageOfDescriptorsIsNotBlamedOnClaude(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	for limit := 8; limit < 24; limit++ {
		program := box.Program(rig.Launch{})
		program.Argv = append([]string{rig.Tool(t, "bash"), "-c", fmt.Sprintf(`ulimit -n %d; exec "$@"`, limit), "bash"}, program.Argv...)
		if result := box.Exec(program); result.Exit.Code == 126 || strings.Contains(result.Stderr, "not executable") {
			t.Errorf("with %d descriptors: %+v", limit, result)
		}
	}
	box.AwaitOnly()
}

// A process group whose leader is outside the PID namespace has the number 0 there.
func TestAHolderInProcessGroupZeroIsFound(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("on_conflict", "refuse")
	session, status := rig.NewSessionID(), box.Path("status")
	holder := box.Program(rig.Launch{Bare: true, SDK: true, Args: []string{"--session-id", session}})
	script := "exec 3<&0; " + rig.Quote(holder.Argv...) + " <&3 &\n" +
		"until grep -qs status " + rig.Quote(box.Config) + "/sessions/$!.json; do sleep 0.05; done\n" +
		rig.Quote(box.Leash, "--session-id", session, "-p", "hello") + " </dev/null; echo $? >" + rig.Quote(status)
	run := box.Spawn(rig.Program{Argv: []string{rig.Tool(t, "unshare"), "--user", "--map-root-user", "--mount-proc", "--pid", "--kill-child", "/bin/sh", "-c", script}})
	if code := steps.AwaitFile(t, status); code != "75" {
		t.Errorf("the newcomer exited %s: %s", code, run.Stderr())
	}
}

// slowDownProjects stands for a slow mount: each of many projects is reached through a long chain of links.
func slowDownProjects(t *testing.T, box *rig.Sandbox) {
	const chain, projects = 35, 20000
	detour := strings.Repeat("links/../", 440)
	rig.Check(t, os.Mkdir(box.Path("links"), 0o755))
	for i := range chain {
		rig.Check(t, os.Symlink(detour+"link"+strconv.Itoa(i+1), box.Path("link"+strconv.Itoa(i))))
	}
	// Hard links to one link are quick to make.
	first := filepath.Join(box.Config, "projects", "+")
	rig.Check(t, os.Symlink(box.Path("link0"), first))
	for i := range projects {
		rig.Check(t, os.Link(first, first+strconv.Itoa(i)))
	}
}

func TestAWakeThatSearchesForItsTranscriptCanStillBeEnded(t *testing.T) {
	t.Parallel()
	rig.SkipIfQuick(t, "it keeps a core busy")
	box := rig.New(t, rig.StandIn)
	box.Set("idle_timeout", "200ms")
	host := box.Open(rig.Launch{}, "hello")
	host.Result()
	box.AwaitState(host.Process, "parked")
	slowDownProjects(t, box)

	host.Prompt("wake up")
	box.AwaitState(host.Process, "working")
	host.Process.Signal(syscall.SIGTERM)
	host.WantExit(143)
	if starts := box.Journal(spec.Started); len(starts) != 1 {
		t.Errorf("claude started %d times", len(starts))
	}
}
