package supervisor

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/config"
	"claude-leash/internal/contain"
	"claude-leash/internal/control"
	"claude-leash/internal/proc"
	"claude-leash/internal/state"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/relay"
)

// guardian runs one session. All of its fields belong to the event loop; other goroutines use post.
type guardian struct {
	settings   *config.Settings
	program    program
	invocation claude.Invocation
	mode       lifecycle.Mode
	config     claude.ConfigFolder
	self       proc.Info
	front      proc.Info
	address    control.Address
	link       *link
	notes      <-chan note
	tree       *teardown.Tree

	machine *lifecycle.Machine
	began   time.Time
	pending []lifecycle.Event
	tasks   chan func()
	// wireChanged wakes the loop to fetch the stream's news.
	wireChanged chan struct{}

	// streams is nil where claude inherits them, and stream is nil outside stream mode.
	streams streams
	stream  *relay.Stream
	wire    lifecycle.Wire

	child child
	job
	holding
	records
	parked
	ending
}

// Guard is the main function of the guardian. args are as startGuardian wrote them.
func Guard(args []string) {
	signals, children := make(chan os.Signal, 8), make(chan os.Signal, 1)
	catch(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGQUIT)
	signal.Notify(children, syscall.SIGCHLD)
	g, err := newGuardian(args)
	if err != nil {
		say("cannot supervise: " + err.Error())
		os.Exit(lifecycle.CodeFailure)
	}
	// A front that is stopped with its job could not take over.
	proc.ContinueOnExit(g.front.PID)
	g.connectStreams()
	g.watchHost()
	g.openRecords()
	g.loop(signals, children)
}

func newGuardian(args []string) (*guardian, error) {
	if len(args) < 5 || args[1] != strconv.Itoa(os.Getppid()) {
		// The front was killed before anything had started.
		os.Exit(lifecycle.CodeFailure)
	}
	fd, err := strconv.Atoi(args[0])
	if err != nil {
		return nil, err
	}
	syscall.CloseOnExec(fd)
	proc.Rename("claude-leash")
	env := proc.Env(os.Environ())
	g := &guardian{
		settings: loadSettings(), program: program{trail: args[2], path: args[3], argv: args[4:]}, config: claude.ConfigFolderOf(env),
		link: &link{fd: fd}, tasks: make(chan func(), 16), wireChanged: make(chan struct{}, 1), began: time.Now(),
	}
	g.invocation = claude.Parse(g.program.argv)
	if g.mode = modeOf(g.invocation); g.mode == lifecycle.Editor {
		g.invocation = g.invocation.WithDebug(g.settings.ClaudeDebug)
	}
	if g.self, err = proc.Self(); err != nil {
		return nil, err
	}
	if g.front, err = proc.Stat(g.self.Parent); err != nil || strconv.Itoa(g.front.PID) != args[1] {
		os.Exit(lifecycle.CodeFailure)
	}
	g.address = control.AddressOf(g.front.ID)
	family, err := contain.Adopt(g.self, contain.Marker(g.address.String()))
	g.tree = &teardown.Tree{Container: family, Policy: g.settings.Policy, Config: g.config, Inherited: env}
	g.log = state.Log{Folder: state.In(g.config), Run: g.address.String()}
	g.session = g.invocation.Session()
	g.terminal = openTerminal(g.front.Group, g.mode)
	g.inheritedTTOU = proc.Ignored(syscall.SIGTTOU)
	signal.Ignore(syscall.SIGTTOU)
	return g, err
}
