package main

import (
	"bufio"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"syscall"
	"time"

	"claude-leash/integration/standin/spec"
)

var (
	subcommands = []string{"auth", "config", "doctor", "help", "log", "mcp", "plugin", "ps", "setup", "stop", "sweep", "version"}
	serviceArgs = []string{"daemon", "--bg-pty-host", "--bg-spare"}
)

// claude is the state of one stand-in session.
type claude struct {
	args      arguments
	quirks    spec.Quirks
	configDir string
	dir       string
	streaming bool

	output  sync.Mutex // keeps lines whole
	leaving sync.Once
	work    sync.WaitGroup // queued prompts and background tasks
	prompts chan string

	mu              sync.Mutex // guards the rest
	session         string
	sessionFile     *os.File // shows other stand-ins that the session is taken
	history         []spec.Object
	model           string
	mode            string
	rules           []rule
	directories     []directory
	tasks           []string
	children        []*os.Process // those that a graceful exit ends
	servers         map[string]*server
	questions       map[string]chan<- string
	interrupt       context.CancelFunc
	deregistered    bool
	restoreTerminal func()
}

func runClaude(args []string) {
	signals := make(chan os.Signal, 16)
	signal.Notify(signals, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGINT, syscall.SIGUSR1, syscall.SIGUSR2, syscall.SIGQUIT)
	// Like node, it outlives a broken stdout.
	signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE)

	c := newClaude(parseArguments(args))
	note(spec.Event{Kind: spec.Started, Args: args, Env: os.Environ(), Dir: c.dir})
	if c.args.has("--version") {
		fmt.Println(spec.Version)
		return
	}
	if c.args.has("--help") || len(args) > 0 && slices.Contains(subcommands, args[0]) {
		fmt.Println("stand-in ran:", strings.Join(args, " "))
		return
	}
	if len(args) > 0 && slices.Contains(serviceArgs, args[0]) {
		signal.Reset()
		stayForever()
	}

	c.enterSession(c.chooseSession())
	go c.obey(signals)
	c.startMCPServers()
	c.runHooks("SessionStart")
	c.converse()
	note(spec.Event{Kind: spec.SawEOF})
	c.work.Wait()
	if c.quirks.IgnoreEOF {
		stayForever()
	}
	c.leave(0)
}

func newClaude(args arguments) *claude {
	dir, err := syscall.Getwd()
	check(err)
	c := &claude{
		args:      args,
		quirks:    decode[spec.Quirks](os.Getenv(spec.QuirksVar)),
		configDir: cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), filepath.Join(os.Getenv("HOME"), ".claude")),
		dir:       dir,
		streaming: args.value("--input-format") == "stream-json",
		prompts:   make(chan string, 4096),
		model:     cmp.Or(args.value("--model"), "stand-in"),
		mode:      cmp.Or(args.value("--permission-mode"), "default"),
		servers:   map[string]*server{},
		questions: map[string]chan<- string{},
		interrupt: func() {},
	}
	c.grantFromArguments()
	return c
}

// converse returns when no more input can come.
func (c *claude) converse() {
	switch {
	case c.quirks.Echo:
		// The wrappers hide splice, which would hold the pipe's lock while it waits.
		_, _ = io.Copy(struct{ io.Writer }{os.Stdout}, struct{ io.Reader }{os.Stdin})
	case c.quirks.UI:
		c.runUI()
	case c.streaming:
		go c.takeTurns()
		c.readWire()
	case c.args.has("--print"):
		prompt := strings.Join(c.args.words, " ")
		if prompt == "" {
			piped, _ := io.ReadAll(os.Stdin)
			prompt = string(piped)
		}
		fmt.Println(c.turn(prompt))
	default:
		fmt.Println("stand-in ready")
		for lines := bufio.NewScanner(os.Stdin); lines.Scan(); {
			fmt.Println(c.turn(lines.Text()))
		}
	}
}

func (c *claude) obey(signals <-chan os.Signal) {
	statuses := map[os.Signal]int{syscall.SIGTERM: 143, syscall.SIGHUP: 129, syscall.SIGINT: 0}
	for sig := range signals {
		note(spec.Event{Kind: spec.Signalled, Signal: int(sig.(syscall.Signal))})
		if status, fatal := statuses[sig]; fatal && !c.quirks.IgnoreTerm {
			go c.leave(status)
		}
	}
}

// leave exits in claude's order: the registry entry goes before the last transcript record.
func (c *claude) leave(status int) {
	c.leaving.Do(func() {
		c.deregister()
		c.runHooks("SessionEnd")
		time.Sleep(c.quirks.SlowExit)
		c.mu.Lock()
		if len(c.history) > 0 {
			c.record(spec.Object{"type": "cost-state"})
		}
		for _, child := range c.children {
			_ = child.Kill() // it may have ended by itself
		}
		if c.restoreTerminal != nil {
			c.restoreTerminal()
		}
		note(spec.Event{Kind: spec.Exited})
		os.Exit(status)
	})
}
