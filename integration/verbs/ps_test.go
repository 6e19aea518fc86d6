package verbs

import (
	"bufio"
	"encoding/json"
	"io"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/creack/pty"
	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// verbOnTerminal returns what a verb shows on a terminal of 80 columns.
func verbOnTerminal(t *testing.T, box *rig.Sandbox, env rig.Env, args ...string) string {
	t.Helper()
	command := box.Command(rig.Program{Argv: append([]string{box.Leash}, args...), Env: env})
	master, err := pty.StartWithSize(command, &pty.Winsize{Rows: 24, Cols: 80})
	rig.Check(t, err)
	defer master.Close()
	shown, _ := io.ReadAll(master) // a closed terminal reads as an error
	rig.Check(t, command.Wait())
	return strings.ReplaceAll(string(shown), "\r\n", "\n")
}

func TestPSShowsEachStateAndWhy(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	blank := box.Open(rig.Launch{})
	idle := box.Open(steps.WithMCP(box, rig.Launch{}), "hello")
	session := idle.Result().SessionID()
	box.MCP("mcp")
	task := box.Open(rig.Launch{}, rig.Background(box.Linger(rig.Linger{Name: "task"})))
	task.Result()
	waiting := box.Open(rig.Launch{}, box.NeedsPermission())
	waiting.Await(rig.KindQuestion)
	parked := box.Open(rig.Launch{Env: rig.Setting("idle_timeout", "200ms")}, "hello")
	bare := box.Open(rig.Launch{Bare: true}, "hello")
	bare.Result()
	rig.New(t, rig.StandIn).Open(rig.Launch{}, "in another config folder")

	for host, state := range map[*rig.Host]string{blank: "blank", idle: "idle", task: "working", waiting: "waiting", parked: "parked", bare: "idle"} {
		if row := box.AwaitState(host.Process, state); row.Leashed == (host == bare) || row.Cwd != box.Project || row.MemoryBytes <= 0 {
			t.Errorf("the %s session is listed as %+v", state, row)
		}
	}
	if rows := box.PS(); len(rows) != 6 {
		t.Errorf("want the 6 sessions of this config folder, got %+v", rows)
	}
	row := steps.Listed(t, box, idle.Process, "ps", "--tree")
	// The front, the guardian, claude, the MCP server and its helper.
	if freedIn := row.Get("freed_in_seconds").Float(); row.Get("session_id").Str != session || row.Get("processes").Int() != 5 ||
		len(row.Get("tree").Array()) != 5 || freedIn < 1500 || freedIn > 1800 {
		t.Errorf("the idle session is listed as %s", row)
	}
	if row := steps.Listed(t, box, task.Process, "ps"); row.Get("freed_in_seconds").Type != gjson.Null {
		t.Errorf("a session at work has no time to be freed: %s", row)
	}
	if row := steps.Listed(t, box, parked.Process, "ps"); row.Get("processes").Int() != 2 {
		t.Errorf("a parked session is its two leash processes: %s", row)
	}
	steps.WantWords(t, box.Verb("ps", "--tree").Stdout, session[:8], "background task", "question open", "no leash", "mcp-server", "Total: 6 sessions")
}

func TestPSWithNothingRunning(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	if got := strings.TrimSpace(box.Verb("ps", "--json").Stdout); got != "[]" {
		t.Errorf("want an empty array, got %q", got)
	}
	steps.WantWords(t, box.Verb("ps").Stdout, "No claude is running")
}

func TestVerbsShowHostileNamesAsTextWithin80Columns(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	folder := box.NewProject("a\x1b[2J\x07\n\u009b31m\u202e" + strings.Repeat("long", 30))
	leashed, bare := box.Open(rig.Launch{Dir: folder}, "hello"), box.Open(rig.Launch{Dir: folder, Bare: true}, "hello")
	leashed.Ask(rig.Background(box.Linger(rig.Linger{Name: "task", Argv: []string{"x\x1b[2Jy"}})))
	box.Child("task")
	box.AwaitState(bare.Process, "idle")

	if coloured := verbOnTerminal(t, box, nil, "ps"); !strings.Contains(coloured, "\x1b[1m") {
		t.Errorf("a terminal gets no colour: %q", coloured)
	}
	shown := verbOnTerminal(t, box, rig.Env{"NO_COLOR": "1"}, "ps", "--tree")
	for line := range strings.Lines(shown) {
		if utf8.RuneCountInString(line) > 81 && !strings.HasPrefix(line, "Note:") {
			t.Errorf("wider than the terminal: %q", line)
		}
	}
	outputs := []string{shown, box.Verb("ps", "--tree").Stdout, box.Verb("ps", "--json").Stdout, box.Verb("sweep").Stdout}
	steps.WantStatus(t, box.Verb("stop", steps.PidOf(leashed.Process)), 0)
	for _, output := range append(outputs, box.Verb("log").Stdout, box.Verb("log", "--json").Stdout) {
		if strings.ContainsAny(output, "\x1b\x07\u009b\u202e") || !strings.Contains(output, "[2J") {
			t.Errorf("the name is not shown as text: %q", output)
		}
	}
}

func TestAStoppedLeashHoldsUpNoVerb(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(steps.WithMCP(box, rig.Launch{}), "hello")
	session := host.Result().SessionID()
	box.MCP("mcp")
	guardian := host.Guardian()
	for _, p := range []rig.Process{host.Process, guardian} {
		p.Signal(syscall.SIGSTOP)
		rig.Eventually(t, "the stop", p.Stopped)
	}
	row := steps.Listed(t, box, host.Process, "ps")
	if row.Get("session_id").Str != session || row.Get("state").Str != "working" || !strings.Contains(row.Get("why").Str, "is stopped") || !row.Get("unresponsive").Bool() {
		t.Errorf("listed as %s", row)
	}
	for verb, mark := range map[string]string{"ps": "no answer", "status": "1 not answering"} {
		// A verb that waits for the answer takes 2 s every time, and a loaded machine is slow only at times.
		rig.Eventually(t, verb+" to take under a second", func() bool {
			began := time.Now()
			steps.WantWords(t, box.Verb(verb).Stdout, mark)
			return time.Since(began) < time.Second
		})
	}
	steps.WantWords(t, box.Verb("stop", "--idle").Stdout, "No leashed session is idle")
	steps.WantStatus(t, box.Verb("stop", session[:6]), 0)
	box.WantOnly()
}

func TestStopEndsALeashThatFallsSilentAfterItsStatus(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	box.Set("grace", "1s")
	host := box.Open(steps.WithMCP(box, rig.Launch{}), "hello")
	box.MCP("mcp")
	socket, _ := controlSocket(t, box)
	rig.Check(t, os.Remove(socket))
	listener, err := net.Listen("unix", socket)
	rig.Check(t, err)
	defer listener.Close()
	// Later clients wait in the queue, as they do when the guardian has no free descriptor.
	go func() {
		if connection, err := listener.Accept(); err == nil {
			_ = json.NewDecoder(connection).Decode(new(json.RawMessage))
			_, _ = io.WriteString(connection, `{"version":1,"status":{"state":"idle"}}`+"\n")
			connection.Close()
		}
	}()
	steps.WantStatus(t, box.Verb("stop", steps.PidOf(host.Process)), 0)
	box.WantOnly()
}

// controlSocket returns a path of the sandbox's only run that is short enough for a socket address.
func controlSocket(t *testing.T, box *rig.Sandbox) (short, full string) {
	t.Helper()
	sockets, _ := filepath.Glob(filepath.Join(box.Config, "leash", "runs", "*.sock"))
	if len(sockets) != 1 {
		t.Fatalf("want one control socket, got %v", sockets)
	}
	rig.Check(t, os.Symlink(filepath.Dir(sockets[0]), box.Path("r")))
	return box.Path("r", filepath.Base(sockets[0])), sockets[0]
}

func TestABadControlRequestIsRefusedAndDoesNoHarm(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	host := box.Open(rig.Launch{}, "hello")
	host.Result()
	socket, full := controlSocket(t, box)
	for path, want := range map[string]os.FileMode{full: 0o600, filepath.Join(box.Config, "leash"): 0o700} {
		if info, err := os.Stat(path); err != nil || info.Mode().Perm() != want {
			t.Errorf("%s: want mode %v, got %v, %v", path, want, info, err)
		}
	}
	for _, request := range []string{
		"stop\n", "\n", "\x00\xff\n", `{"op":"explode"}` + "\n", `{"op":7}` + "\n", `{"op":"stop"`, `{"op":"stop","if_idle":"yes"}` + "\n",
		`{"op":"stop","pad":"` + strings.Repeat("x", 8<<10) + `"}` + "\n",
	} {
		connection, err := net.Dial("unix", socket)
		rig.Check(t, err)
		_, err = io.WriteString(connection, request)
		rig.Check(t, err)
		reply, _ := bufio.NewReader(connection).ReadString('\n')
		if connection.Close(); gjson.Get(reply, "error").Str == "" {
			t.Errorf("%.40q got %q, want a refusal", request, reply)
		}
	}
	steps.WantSaid(t, host, "unharmed")
	steps.WantRunning(t, box, host)
}

func TestPSCopesWithALeashOfAnotherVersion(t *testing.T) {
	t.Parallel()
	for name, test := range map[string]struct{ reply, state string }{
		"newer fields": {`{"version":9,"status":{"state":"dozing","session":"abc","why":{"new":1},"members":7,"extra":[]}}`, "dozing"},
		"a refusal":    {`{"version":9,"error":"version 1 is too old"}`, "working"},
		"no JSON":      {"HELLO", "working"},
	} {
		steps.InParallel(t, name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(rig.Launch{}, "hello")
			socket, _ := controlSocket(t, box)
			rig.Check(t, os.Remove(socket))
			listener, err := net.Listen("unix", socket)
			rig.Check(t, err)
			defer listener.Close()
			go func() {
				for connection, err := listener.Accept(); err == nil; connection, err = listener.Accept() {
					_ = json.NewDecoder(connection).Decode(new(json.RawMessage))
					_, _ = io.WriteString(connection, test.reply+"\n")
					connection.Close()
				}
			}()
			rows := box.PS()
			if at := slices.IndexFunc(rows, func(row rig.Row) bool { return row.PID == host.Process.PID }); at < 0 || rows[at].State != test.state {
				t.Errorf("want the run listed as %s, got %+v", test.state, rows)
			}
			steps.WantWords(t, box.Verb("stop", "--idle").Stdout, "No leashed session is idle")
		})
	}
}
