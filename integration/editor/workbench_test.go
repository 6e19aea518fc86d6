//go:build editor

// Package editor tests the leash in a real VS Code server: code-server, shown in Chromium, with the extension in
// this folder in place of Claude Code's. Run it with `make test-editor`.
package editor

import (
	"bufio"
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"regexp"
	"testing"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

func TestMain(m *testing.M) { rig.Main(m) }

// workbench is a code-server that `claude-leash setup` has found, and a browser for its windows.
type workbench struct {
	t       *testing.T
	browser *rig.Run
	// extensions takes a connection from each extension host that starts.
	extensions *net.UnixListener
	box        *rig.Sandbox
}

var listeningAt = regexp.MustCompile(`listening on (http://[\d.:]+)`)

func startWorkbench(t *testing.T, box *rig.Sandbox) *workbench {
	here := filepath.Join(rig.ModuleRoot(t), "integration", "editor")
	installed := filepath.Join(here, ".code-server")
	if _, err := os.Stat(installed); err != nil {
		t.Fatal("this test needs code-server: run `make test-editor`")
	}
	socket := box.Path("orders")
	extensions, err := net.ListenUnix("unix", &net.UnixAddr{Name: socket})
	rig.Check(t, err)
	t.Cleanup(func() { extensions.Close() })
	rig.Check(t, os.CopyFS(box.Path("extensions", "chat"), os.DirFS(filepath.Join(here, "extension"))))

	// Without a password, any user of this machine would get a shell.
	password := rig.Env{"PASSWORD": rand.Text()}
	sdk := filepath.Join(here, "..", "real", "node_modules", "@anthropic-ai", "claude-agent-sdk", "sdk.mjs")
	server := box.Spawn(rig.Program{
		Argv: []string{
			filepath.Join(installed, "bin", "node"), filepath.Join(installed, "share", "code-server", "out", "node", "entry.js"),
			"--bind-addr", "127.0.0.1:0", "--extensions-dir", box.Path("extensions"),
			"--disable-telemetry", "--disable-update-check", "--disable-workspace-trust", "--disable-proxy",
		},
		Env: password.With(rig.Env{
			"EDITOR_TEST":        spec.JSON(rig.Object{"socket": socket, "sdk": sdk, "claude": box.Claude}),
			"EXTENSIONS_GALLERY": "{}",
		}),
	})
	var address []string
	rig.Eventually(t, "code-server to listen", func() bool {
		address = listeningAt.FindStringSubmatch(server.Stdout())
		return address != nil
	})
	if result := box.Verb("setup", "--shell"); result.Exit != (rig.Exit{}) {
		t.Fatalf("setup: %+v", result)
	}
	browser := box.Spawn(rig.Program{
		Argv: []string{rig.Tool(t, "node"), filepath.Join(here, "browser.mjs"), rig.Tool(t, "chromium"), address[1], box.Project},
		Env:  password,
	})
	return &workbench{t: t, browser: browser, extensions: extensions, box: box}
}

func (w *workbench) tellBrowser(order string) {
	w.t.Helper()
	_, err := fmt.Fprintln(w.browser, order)
	rig.Check(w.t, err)
}

func (w *workbench) openWindow() *window {
	w.t.Helper()
	w.tellBrowser("open")
	return w.awaitWindow()
}

// awaitWindow returns the next window whose extension host starts.
func (w *workbench) awaitWindow() *window {
	w.t.Helper()
	rig.Check(w.t, w.extensions.SetDeadline(time.Now().Add(2*rig.Timeout)))
	connection, err := w.extensions.Accept()
	rig.Check(w.t, err)
	w.t.Cleanup(func() { connection.Close() })
	opened := &window{t: w.t, connection: connection, reports: bufio.NewReader(connection)}
	opened.host = w.box.Track(int(opened.await("started").Get("pid").Int()))
	return opened
}

// window is the test's end of one window's extension.
type window struct {
	t *testing.T
	// host is the extension host.
	host       rig.Process
	connection net.Conn
	reports    *bufio.Reader
}

func (w *window) order(order rig.Object) {
	w.t.Helper()
	_, err := fmt.Fprintln(w.connection, spec.JSON(order))
	rig.Check(w.t, err)
}

// await returns the next report, which must be of this kind.
func (w *window) await(kind string) rig.Message {
	w.t.Helper()
	rig.Check(w.t, w.connection.SetReadDeadline(time.Now().Add(rig.Timeout)))
	line, err := w.reports.ReadString('\n')
	report := rig.Message(line)
	if err != nil || report.Get("type").Str != kind {
		w.t.Fatalf("want the report %q, got %q, %v", kind, line, err)
	}
	return report
}

// openChat takes the SDK's options.
func (w *window) openChat(options rig.Object) {
	w.t.Helper()
	w.order(rig.Object{"do": "chat", "options": options})
}

func (w *window) prompt(prompt rig.Prompt) {
	w.t.Helper()
	w.order(rig.Object{"do": "prompt", "message": rig.UserMessage(prompt)})
}

func (w *window) ask(prompt rig.Prompt) rig.Message {
	w.t.Helper()
	w.prompt(prompt)
	return w.await("result")
}

// run executes one of the editor's commands.
func (w *window) run(command string) {
	w.t.Helper()
	w.order(rig.Object{"do": "command", "name": command})
}
