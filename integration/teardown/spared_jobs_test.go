package teardown

import (
	"strconv"
	"strings"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
	"claude-leash/integration/standin/spec"
)

// bareAndLeashed holds one test true of a claude without the leash, and of one with it.
func bareAndLeashed(t *testing.T, claude rig.Claude, test func(*testing.T, *rig.Sandbox, rig.Launch)) {
	for name, bare := range map[string]bool{"bare": true, "leashed": false} {
		steps.InParallel(t, name, claude, func(t *testing.T, box *rig.Sandbox) { test(t, box, rig.Launch{Bare: bare}) })
	}
}

// trackPIDFile returns a daemon that the sandbox cannot know by its environment.
func trackPIDFile(t *testing.T, box *rig.Sandbox, path string) rig.Process {
	t.Helper()
	pid, err := strconv.Atoi(steps.AwaitFile(t, path))
	rig.Check(t, err)
	return box.Track(pid)
}

func redisCommand(t *testing.T, box *rig.Sandbox) string {
	return rig.Quote(rig.Tool(t, "redis-server"), "--daemonize", "yes", "--port", "0", "--save", "",
		"--unixsocket", box.Path("r"), "--pidfile", box.Path("redis.pid"))
}

func TestTheBashToolsJobsOutliveAReloadAndClaudesTaskDoesNot(t *testing.T) {
	t.Parallel()
	if !tracksHiders() {
		t.Skip("it needs setsid, and a subreaper to follow redis")
	}
	bareAndLeashed(t, rig.Real, func(t *testing.T, box *rig.Sandbox, launch rig.Launch) {
		job := func(name string) string { return box.Linger(rig.Linger{Name: name}) + " >/dev/null 2>&1" }
		host := box.Open(launch, rig.Bash("nohup "+job("nohup")+" & setsid "+job("setsid")+" & "+job("disown")+" & disown; "+redisCommand(t, box)))
		host.Result()
		jobs := []rig.Process{trackPIDFile(t, box, box.Path("redis.pid")), box.Child("nohup"), box.Child("setsid"), box.Child("disown")}
		host.Ask(rig.Background(job("task")))
		box.Child("task")

		// An extension host that exits sends SIGTERM, and its sockets close.
		host.Process.Signal(syscall.SIGTERM)
		host.CloseOutput()
		host.Wait()
		box.AwaitOnly(jobs...)
		if launch.Bare {
			return
		}
		steps.WantNoNotice(t, host.Stderr())
		steps.WantStatus(t, box.Verb("sweep", "--yes"), 0)
		box.WantAlive(jobs...)
		for _, job := range jobs {
			steps.WantLogged(t, box, "spared", job)
			if row := steps.Listed(t, box, job, "sweep"); row.Get("kind").Str != "leftover" {
				t.Errorf("sweep lists %v as %q", job, row.Raw)
			}
		}
		box.Set("leftovers", "kill")
		steps.WantStatus(t, box.Verb("sweep", "--yes"), 0)
		box.WantOnly()
	})
}

func TestAllOfATaskEndsThoughItsClaudeWasKilled(t *testing.T) {
	t.Parallel()
	if !tracksHiders() {
		t.Skip("it needs setsid")
	}
	box := rig.New(t, rig.Real)
	job := func(name string) string { return box.Linger(rig.Linger{Name: name}) }
	host := box.Open(rig.Launch{}, rig.Background("setsid "+job("own session")+" & ("+job("orphan")+" &); (setsid "+job("daemon")+" &); "+job("task")))
	host.Result()
	for _, name := range []string{"own session", "orphan", "task"} {
		box.Child(name)
	}
	daemon := box.Child("daemon")
	host.Claude().Signal(syscall.SIGKILL)
	host.Wait()
	box.WantOnly(daemon)
}

func TestAnEndingThatTheLeashChoseNamesTheLeftoversOnItsOneLine(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{SDK: true}, rig.Nohup(box.Linger(rig.Linger{Name: "server"})))
	host.Result()
	server := box.Child("server")
	steps.WantStatus(t, box.Verb("stop", steps.PidOf(host.Process)), 0)
	host.WantExit(75)
	box.WantOnly(server)
	steps.WantNotice(t, host.Stderr(), "stopped", "left running", steps.PidOf(server))
}

// nodeShim connects to a daemon on loopback, which it starts if there is none, and then runs its arguments.
const nodeShim = `
const fs = require("fs"), net = require("net"), { spawn } = require("child_process");
const [, script, folder, program, ...args] = process.argv;
if (program === "daemon") {
	const server = net.createServer(client => client.on("error", () => {}).resume()).listen(0, "127.0.0.1", () => {
		fs.writeFileSync(folder + "/port", server.address().port + "\n");
		fs.writeFileSync(folder + "/daemon.pid", process.pid + "\n");
	});
} else {
	if (!fs.existsSync(folder + "/daemon.pid")) spawn(process.execPath, [script, folder, "daemon"], { detached: true, stdio: "ignore" });
	const timer = setInterval(() => {
		if (!fs.existsSync(folder + "/daemon.pid")) return;
		clearInterval(timer);
		net.connect(Number(fs.readFileSync(folder + "/port")), "127.0.0.1", () => spawn(program, args, { stdio: "inherit" }));
	}, 20);
}
`

// A shim is an MCP server that shares one daemon between sessions.
type shim struct {
	// command is followed by the real server's.
	command []string
	pidFile string
}

var shims = map[string]func(*testing.T, *rig.Sandbox) shim{
	"redis on a unix socket": func(t *testing.T, box *rig.Sandbox) shim {
		if !tracksHiders() {
			t.Skip("without a subreaper, redis can escape altogether")
		}
		client := rig.Quote(rig.Tool(t, "redis-cli"), "-s", box.Path("r"))
		path := steps.Script(box, "shim",
			client+" ping >/dev/null 2>&1 || "+redisCommand(t, box)+" >/dev/null",
			"until "+client+" ping >/dev/null 2>&1; do sleep 0.05; done",
			client+" subscribe $$ >/dev/null &",
			"until "+client+" pubsub channels | grep -qx $$; do sleep 0.05; done",
			`exec "$@"`)
		return shim{[]string{path}, box.Path("redis.pid")}
	},
	"node on TCP": func(t *testing.T, box *rig.Sandbox) shim {
		box.WriteFile(box.Path("shim.cjs"), nodeShim, 0o644)
		return shim{[]string{rig.Tool(t, "node"), box.Path("shim.cjs"), box.Root}, box.Path("daemon.pid")}
	},
}

func (s shim) open(box *rig.Sandbox, launch rig.Launch, name string) *rig.Host {
	server := box.StubbornMCPServer(name)
	args := append(append(s.command[1:len(s.command):len(s.command)], server["command"].(string)), server["args"].([]string)...)
	launch.Args = []string{"--mcp-config=" + spec.JSON(rig.Object{"mcpServers": rig.Object{name: rig.Object{"command": s.command[0], "args": args}}})}
	host := box.Open(launch, "hello")
	host.Result()
	box.MCP(name)
	return host
}

func TestADaemonOfAnMCPServerStaysWhileAnotherSessionIsConnected(t *testing.T) {
	t.Parallel()
	for name, newShim := range shims {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			bareAndLeashed(t, rig.Real, func(t *testing.T, box *rig.Sandbox, launch rig.Launch) {
				shim := newShim(t, box)
				first := shim.open(box, launch, "first")
				daemon := trackPIDFile(t, box, shim.pidFile)
				_, helper := box.MCP("first")
				second := shim.open(box, launch, "second")
				steps.Terminate(first)
				box.WantAlive(daemon)
				if launch.Bare {
					return
				}
				steps.WantLogged(t, box, "spared", daemon)
				steps.WantLogged(t, box, "killed", helper)
				if listing := box.Verb("sweep", "--yes").Stdout; strings.Contains(listing, "pid "+steps.PidOf(daemon)+",") {
					t.Errorf("sweep takes a daemon with a client for abandoned:\n%s", listing)
				}
				steps.Terminate(second)
				box.WantOnly(daemon)
			})
			steps.InParallel(t, "with no other client", rig.Real, func(t *testing.T, box *rig.Sandbox) {
				shim := newShim(t, box)
				host := shim.open(box, rig.Launch{}, "only")
				trackPIDFile(t, box, shim.pidFile)
				steps.Terminate(host)
				box.WantOnly()
			})
		})
	}
}
