// Package supervisor acts. The front is the process that the host sees; the guardian below it runs
// claude, feeds events to lifecycle and carries out its actions. Each tears down if the other dies.
package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"syscall"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/config"
	"claude-leash/internal/proc"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

// program is what to run as claude.
type program struct {
	path string
	// trail is the value of claude.TriedVariable for it.
	trail string
	argv  []string
}

// Run runs claude under the leash, and exits as claude did. An empty name means the real claude, wherever it is.
func Run(name string, args []string) {
	settings := loadSettings()
	for _, warning := range settings.Warnings {
		say(warning)
	}
	finder := claude.NewFinder(os.Environ(), settings.Claude)
	path, missing := finder.Program(name)
	if missing != nil {
		fail(missing)
	}
	target := program{path: path, trail: finder.Trail(path), argv: append([]string{cmp.Or(name, "claude")}, args...)}

	if finder.Reentered() {
		target.exec(proc.Env(os.Environ()).With(claude.TriedVariable, target.trail))
	}
	if !claude.Parse(target.argv).IsBackgroundService() {
		err := runFront(target, settings.Policy)
		if isShortage(err) {
			say("cannot supervise: " + err.Error())
			os.Exit(lifecycle.CodeFailure)
		}
		say(fmt.Sprintf("cannot supervise (%v), so claude runs without the leash", err))
	}
	target.exec(os.Environ())
}

// isShortage tells what passes, and is no reason to leave a claude unwatched, from a system on which the leash cannot work.
func isShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM}, errno)
}

func loadSettings() *config.Settings {
	settings, err := config.Load()
	if err != nil {
		say(err.Error())
		os.Exit(lifecycle.CodeBadSetting)
	}
	return settings
}

func (p program) exec(env proc.Env) {
	fail(&claude.StartError{Program: p.path, Cause: syscall.Exec(p.path, p.argv, env)})
}

func fail(err *claude.StartError) {
	say(err.Error())
	os.Exit(err.Code())
}

// say writes one line to stderr. A stderr that is full or gone neither holds up the leash nor kills it.
func say(line string) {
	written := make(chan struct{})
	go func() {
		defer close(written)
		_, _ = syscall.Write(syscall.Stderr, []byte("claude-leash: "+text.Printable(line)+"\n"))
	}()
	select {
	case <-written:
	case <-time.After(time.Second):
	}
}
