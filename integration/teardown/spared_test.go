package teardown

import (
	"regexp"
	"strconv"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// A pose is how a well-known program looks in the process table.
type pose struct {
	command string // the program's name and its arguments
	title   string // its first argument, if it rewrites that
}

var sharedPrograms = map[string]pose{
	"tmux":          {command: "tmux new-session -d"},
	"screen":        {"screen -dmS build", "SCREEN"},
	"zellij":        {command: "zellij --server /run/user/1000/zellij/0.41.2/work"},
	"ssh-master":    {command: "ssh -M -N -f example.test"},
	"ssh-persisted": {"ssh", "ssh: /home/me/.ssh/control-example [mux]"},
	"ssh-agent":     {command: "ssh-agent -s"},
	"gpg-agent":     {command: "gpg-agent --homedir /home/me/.gnupg --use-standard-socket --daemon"},
	"gradle":        {command: "java -Xmx512m -cp gradle-daemon-main-8.10.jar org.gradle.launcher.daemon.bootstrap.GradleDaemon 8.10"},
	"bazel":         {"java -jar /home/me/.cache/bazel/install/A-server.jar --max_idle_secs=10800", "bazel(project)"},
	"sccache":       {command: "sccache"},
	"watchman":      {command: "watchman --foreground --logfile=/tmp/watchman.log"},
	"fsmonitor":     {command: "git fsmonitor--daemon run --detach --ipc-threads=8"},
	"firefox":       {command: "firefox https://example.test/login"},
	"chrome":        {command: "chrome https://example.test/login"},
	"editor":        {command: "code --reuse-window notes.md"},
	"service":       {command: "claude daemon run --origin transient"},
	"pty-host":      {"claude --bg-pty-host /tmp/pty.sock 200 50", "claude bg-pty-host"},
	"spare-session": {"claude --bg-spare /tmp/claim.sock", "claude bg-spare"},
}

var lookalikePrograms = map[string]pose{
	"headless-chrome":    {command: "chrome --headless=new --user-data-dir=/tmp/profile"},
	"driven-chrome":      {command: "chrome --enable-automation --remote-debugging-pipe --user-data-dir=/tmp/profile"},
	"driven-firefox":     {command: "firefox --marionette --profile /tmp/profile"},
	"word-as-argument":   {command: "python3 server.py tmux ssh-agent watchman"},
	"word-in-name":       {command: "tmux-mcp-server"},
	"plain-ssh":          {command: "ssh example.test make"},
	"plain-git":          {command: "git fetch origin"},
	"plain-java":         {command: "java -jar server.jar"},
	"someone's-daemon":   {command: "indexer daemon run"},
	"claude-with-a-word": {command: "claude -p daemon"},
}

func TestSharedProgramsAreSparedWithTheirChildrenAndLookalikesAreNot(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{})
	start := func(poses map[string]pose) map[string][2]rig.Process {
		started := map[string][2]rig.Process{}
		for name, pose := range poses {
			child := "exec " + box.Linger(rig.Linger{Name: name + "-child"})
			host.Ask(steps.DetachFromMCP(box, "", rig.Linger{Name: name, Argv: strings.Fields(pose.command), Title: pose.title, Runs: child}))
			started[name] = [2]rig.Process{box.Child(name), box.Child(name + "-child")}
		}
		return started
	}
	shared, lookalikes := start(sharedPrograms), start(lookalikePrograms)
	steps.Terminate(host)

	for name, pair := range shared {
		if !pair[0].Alive() || !pair[1].Alive() {
			t.Errorf("%s should be spared with its child: %v", name, pair)
		}
		steps.WantLogged(t, box, "spared", pair[0])
	}
	for name, pair := range lookalikes {
		if pair[0].Alive() || pair[1].Alive() {
			t.Errorf("%s should be killed with its child: %v", name, pair)
		}
		steps.WantLogged(t, box, "killed", pair[0])
	}
}

func TestARealTmuxAndSSHAgentSurvive(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.Real)
	tmux := []string{rig.Tool(t, "tmux"), "-f", "/dev/null", "-S", box.Path("tmux.sock")}
	// The daemon leaves the pane, so that only its environment still ties it to tmux.
	pane := box.Linger(rig.Linger{Name: "daemon", Detach: true}) + "; " + box.Linger(rig.Linger{Name: "pane"})
	agent := rig.Quote(rig.Tool(t, "ssh-agent"), "-s", "-a", box.Path("agent.sock")) + " >" + rig.Quote(box.Path("agent"))
	host := box.Open(rig.Launch{}, rig.Bash(rig.Quote(tmux...)+" new-session -d "+rig.Quote(pane)+"; "+agent))
	host.Result()
	pid, err := strconv.Atoi(regexp.MustCompile(`pid (\d+)`).FindStringSubmatch(steps.AwaitFile(t, box.Path("agent")))[1])
	rig.Check(t, err)
	survivors := []rig.Process{box.Track(pid), box.Child("daemon"), box.Child("pane")}
	steps.Terminate(host)
	box.WantAlive(survivors...)
	steps.WantStatus(t, box.Exec(rig.Program{Argv: append(tmux, "has-session")}), 0)
}

func TestATieThatTheLeashItselfHasSparesNothing(t *testing.T) {
	t.Parallel()
	for variable, values := range map[string][2]string{
		"TMUX":           {"/tmp/tmux-1000/default,100,0", "/tmp/tmux-1000/other,200,0"},
		"CLAUDE_JOB_DIR": {"/home/me/.claude/jobs/0000aaaa", "/home/me/.claude/jobs/1111bbbb"},
	} {
		steps.InParallel(t, variable, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(rig.Launch{Env: rig.Env{variable: values[0]}}, rig.Together(
				steps.DetachFromMCP(box, "", rig.Linger{Name: "inherited"}),
				steps.DetachFromMCP(box, variable+"="+values[1]+" ", rig.Linger{Name: "tied"}),
			))
			box.Child("inherited")
			tied := box.Child("tied")
			steps.Terminate(host)
			box.AwaitOnly(tied)
		})
	}
}

func TestWhatAHookDetachedIsSparedAndAnMCPServersHelperIsNot(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.EveryClaude, func(t *testing.T, box *rig.Sandbox) {
		box.AddHook(rig.Hook{Event: "SessionStart", Command: box.Linger(rig.Linger{Name: "worker", Detach: true})})
		box.AddHook(rig.Hook{Event: "SessionEnd", Command: box.Linger(rig.Linger{Name: "upload", Detach: true})})
		host := box.Open(steps.WithMCP(box, rig.Launch{}), "hello")
		host.Result()
		_, helper := box.MCP("mcp")
		worker := box.Child("worker")
		steps.Terminate(host)
		box.AwaitOnly(worker, box.Child("upload"))
		steps.WantLogged(t, box, "spared", worker)
		steps.WantLogged(t, box, "killed", helper)
	})
}

// A nested claude's MCP server inherits the variables of the Bash tool that started that claude.
func TestTheHelperOfANestedClaudesMCPServerIsNoHookAndNoLeftover(t *testing.T) {
	t.Parallel()
	steps.WithEach(t, steps.NewClaudes, func(t *testing.T, box *rig.Sandbox) {
		box.Set("leftovers", "keep")
		gate := box.API.NewGate()
		host := box.Open(rig.Launch{}, rig.Bash(rig.Quote(box.Claude, box.StubbornMCP("inner"), "-p", string(gate.Prompt))))
		_, helper := box.MCP("inner")
		gate.Release()
		host.Result()
		box.WantAlive(helper)
		steps.Terminate(host)
		box.AwaitOnly()
	})
}

func TestTheUserCanSpareAProcess(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("spare", "*/devserver --port 80??,*database*,wholeline")
	host := box.Open(rig.Launch{}, rig.Together(
		steps.DetachFromMCP(box, "", rig.Linger{Name: "first pattern", Argv: []string{"devserver", "--port", "8080"}}),
		steps.DetachFromMCP(box, "", rig.Linger{Name: "second pattern", Argv: []string{"run", "/opt/database/bin"}}),
		steps.DetachFromMCP(box, "CLAUDE_LEASH_KEEP=1 ", rig.Linger{Name: "kept"}),
		steps.DetachFromMCP(box, "", rig.Linger{Name: "longer line", Argv: []string{"devserver", "--port", "8080", "--watch"}}),
		steps.DetachFromMCP(box, "", rig.Linger{Name: "part of the line", Argv: []string{"run", "wholeline"}}),
		steps.DetachFromMCP(box, "CLAUDE_LEASH_KEEP=0 ", rig.Linger{Name: "not kept"}),
	))
	spared := []rig.Process{box.Child("first pattern"), box.Child("second pattern"), box.Child("kept")}
	for _, target := range []string{"longer line", "part of the line", "not kept"} {
		box.Child(target)
	}
	steps.Terminate(host)
	box.AwaitOnly(spared...)
}

func TestTheSparedSurviveEveryEnding(t *testing.T) {
	t.Parallel()
	for _, ending := range forcedEndings {
		steps.InParallel(t, ending.name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			// It holds claude's stdout, so that waiting for EOF there would hang the leash.
			steps.BeforeClaude(box, "CLAUDE_LEASH_KEEP=1 "+box.Linger(rig.Linger{Name: "kept", Detach: true, KeepOutput: true}))
			host := box.Open(rig.Launch{}, steps.DetachFromMCP(box, "", rig.Linger{Name: "agent", Argv: []string{"ssh-agent"}}))
			host.Result()
			kept, agent := box.Child("kept"), box.Child("agent")
			ending.cause(host)
			box.AwaitOnly(kept, agent)
		})
	}
}
