package supervisor

import (
	"os"
	"os/signal"
	"strconv"
	"syscall"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/config"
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
	family, err := proc.Adopt(g.self, proc.Marker(g.address.String()))
	g.tree = &teardown.Tree{Family: family, Policy: g.settings.Policy, Config: g.config, Inherited: env}
	g.log = state.Log{Folder: state.In(g.config), Run: g.address.String()}
	g.session = g.invocation.Session()
	g.terminal = openTerminal(g.front.Group, g.mode)
	g.inheritedTTOU = proc.Ignored(syscall.SIGTTOU)
	signal.Ignore(syscall.SIGTTOU)
	return g, err
}

func (g *guardian) loop(signals, children <-chan os.Signal) {
	var first []lifecycle.Action
	g.machine, first = lifecycle.New(g.settings.Policy, g.mode)
	g.performAll(first)
	g.notes = g.link.receive()
	timer := time.NewTimer(lifecycle.Never)
	for {
		g.settle()
		if tracker, samples := g.tree.Family.(*proc.Tracker); samples {
			tracker.Busy(g.machine.Spawning())
		}
		timer.Reset(g.machine.Deadline() - time.Since(g.began))
		select {
		case <-g.wireChanged:
		case <-timer.C:
			g.step(lifecycle.Tick{})
			g.housekeeping()
		case task := <-g.tasks:
			g.settle()
			task()
		case <-children:
			reap(g.onChildChanged)
		case sig := <-signals:
			g.step(lifecycle.Signalled{Signal: sig.(syscall.Signal)})
		case next, open := <-g.notes:
			g.onNote(next, open)
		}
	}
}

// step queues an event for the machine.
func (g *guardian) step(event lifecycle.Event) { g.pending = append(g.pending, event) }

// settle feeds the machine the news of the wire and then the queued events, so that it never decides on an old picture.
func (g *guardian) settle() {
	for g.readWire(); len(g.pending) > 0; {
		event := g.pending[0]
		g.pending = g.pending[1:]
		before := g.machine.Phase()
		actions := g.machine.Step(time.Since(g.began), event)
		g.logPhase(before)
		g.performAll(actions)
	}
}

func (g *guardian) readWire() {
	if g.stream == nil {
		return
	}
	news := g.stream.News()
	var events []lifecycle.Event
	if news.Wire != g.wire {
		g.wire, events = news.Wire, append(events, news.Wire)
	}
	g.pending = append(append(events, news.Events...), g.pending...)
	if news.Session != g.wireSession {
		g.wireSession = news.Session
		g.follow(news.Session)
	}
	if news.Snapshot != nil {
		g.planRevival(*news.Snapshot)
	}
}

// post has the event loop run task. It is for other goroutines.
func (g *guardian) post(task func()) { g.tasks <- task }

func (g *guardian) postEvent(event lifecycle.Event) { g.post(func() { g.step(event) }) }

func (g *guardian) onNote(next note, open bool) {
	switch {
	case !open:
		g.notes = nil
		g.onFrontDied()
	case next.Kind == noteSignal:
		g.onSignal(syscall.Signal(next.Signal))
	case next.Kind == noteUnstoppable:
		g.onUnstoppable()
	case next.Kind == noteAnswer:
		g.answers <- next.Yes
	}
}

func (g *guardian) performAll(actions []lifecycle.Action) {
	for _, action := range actions {
		g.perform(action)
	}
}

func (g *guardian) perform(action lifecycle.Action) {
	switch action := action.(type) {
	case lifecycle.Claim:
		g.claim()
	case lifecycle.Start:
		g.start()
	case lifecycle.Wake:
		g.wake()
	case lifecycle.Forward:
		g.forward(action.Signal)
	case lifecycle.Freeze:
		g.child.frozen = true
		g.signalGroup(syscall.SIGSTOP)
	case lifecycle.Thaw:
		g.child.frozen = false
		g.resume()
	case lifecycle.Look:
		g.look(action.Deep, func([]teardown.Member) {})
	case lifecycle.CheckFolder:
		g.checkFolder()
	case lifecycle.Survey:
		g.survey()
	case lifecycle.Deliver:
		g.stream.Deliver()
	case lifecycle.Dismiss:
		g.stream.Dismiss()
	case lifecycle.TearDown:
		g.tearDown(action)
	case lifecycle.Flush:
		g.flush(action.Patience)
	case lifecycle.Exit:
		g.exit(action.Outcome)
	}
}
