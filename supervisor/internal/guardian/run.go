package guardian

import (
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/supervisor/internal/stream"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/cmdline"
	"claude-leash/internal/claude/transcript"
	"claude-leash/internal/claude/wire"
	"claude-leash/internal/config"
	"claude-leash/internal/control"
	"claude-leash/internal/proctree"
	"claude-leash/internal/proctree/contain"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/sessionlock"
	"claude-leash/supervisor/internal/child"
	"claude-leash/supervisor/internal/ipc"
	"claude-leash/supervisor/internal/jobcontrol"
)

// blockingCalls are the front's socket, the host's streams and its parent, a signal, and the probes,
// checks, monitors and teardown, each of which may wait for a read of its own.
const blockingCalls = 13

// Run supervises what the front has named in args. It returns only if it could start nothing.
func Run(args []string, settings *config.Settings) error {
	signals, children := make(chan os.Signal, 8), make(chan os.Signal, 1)
	proc.Catch(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	signal.Notify(children, syscall.SIGCHLD)
	g, err := newGuardian(args, settings)
	if err != nil {
		return err
	}
	proc.ReserveThreads(blockingCalls)
	proc.Rename("claude-leash")
	// A front that is stopped with its job could not take over.
	proc.ContinueOnExit(g.front.PID)
	watchHost(g.front.ID, g.mode, g.queue)
	g.records.open()
	g.repairOnRequest()
	g.loop(signals, children)
	return nil
}

func newGuardian(args []string, settings *config.Settings) (g *guardian, err error) {
	env := proc.Env(os.Environ())
	g = &guardian{run: run{settings: settings, config: claude.ConfigFolderOf(env), began: time.Now()}, queue: newQueue()}
	if g.front, g.conn, g.program, err = ipc.Accept(args); err != nil {
		return nil, err
	}
	if g.self, err = proc.Self(); err != nil {
		return nil, err
	}
	g.address = control.AddressOf(g.front.ID)
	container, err := contain.Adopt(g.self, contain.Marker(g.address.String()))
	if err != nil {
		return nil, err
	}
	g.invocation = cmdline.Parse(g.program.Argv).WithEnv(env)
	if g.mode = jobcontrol.ModeOf(g.invocation); g.mode == lifecycle.Editor {
		g.invocation = g.invocation.WithDebug(settings.ClaudeDebug)
	}
	folder, _ := proc.WorkingDir(g.self.PID)
	g.launchFolder = folder.Path

	g.records = &records{log: state.Log{Folder: state.Of(env), Run: g.address.String()}, address: g.address, answer: g.answer}
	g.session = &sessionHold{
		queue: g.queue, records: g.records, front: g.conn,
		acquirer: sessionlock.Acquirer{Config: g.config, Self: g.address, Policy: settings.Policy, Mode: g.mode},
	}
	g.session.setID(g.invocation.Session())
	g.host = connectHost(g.run, g.queue)
	if g.mode == lifecycle.Terminal && g.invocation.HasChatUI() && settings.RelaysTerminal() {
		if err := g.host.relayTerminal(g.front, g.config); err != nil {
			return nil, err
		}
	}
	var relay jobcontrol.Terminal
	if g.host.terminal == nil {
		settings.ParkTerminals, settings.TerminalIdleTimeout = false, 0
	} else {
		relay = g.host.terminal
	}
	g.job = jobcontrol.NewJob(g.front, g.mode, relay, g.conn.Send, g.queue.push)
	g.session.ask = g.job.Ask
	tree := &proctree.Tree{Container: container, Policy: settings.Policy, Config: g.config, Inherited: env}
	options := child.Options{Tree: tree, Mode: g.mode, Transcript: transcript.NewReader(g.config), Settings: g.resumable().Settings(), Post: g.queue.post, Identified: g.onIdentified}
	if runtime.GOOS == "darwin" {
		// XNU sends no SIGCHLD for a continued child (bsd/kern/kern_sig.c), though wait reports it.
		options.Poll = func() { child.Reap(g.onChildChanged) }
	}
	g.startMonitor(tree)
	g.setChild(child.New(options, folder))
	return g, nil
}

func connectHost(r run, events *queue) *host {
	h := &host{streams: inherited{}, changed: make(chan struct{}, 1)}
	readerGone := func() { go events.postEvent(lifecycle.Lost{Reason: lifecycle.PeerLost}) }
	switch {
	case r.mode.HasWire():
		talk := wire.NewConversation(r.invocation, time.Now)
		h.stream = stream.NewStream(talk, r.resumable().Settings().Files(), h.wakeLoop, readerGone)
		h.streams = h.stream
	case r.settings.Pty && !term.IsTerminal(unix.Stdin) && !term.IsTerminal(unix.Stdout):
		// With -p, claude reads no input from a terminal, so a piped prompt would be lost.
		h.streams, h.onPty = stream.NewPty(!r.invocation.Prints() || fileType(unix.Stdin) == unix.S_IFCHR, readerGone), true
	}
	return h
}
