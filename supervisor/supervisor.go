package supervisor

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"syscall"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/cmdline"
	"claude-leash/internal/claude/install"
	"claude-leash/internal/config"
	"claude-leash/internal/sys/proc"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/front"
	"claude-leash/supervisor/internal/guardian"
	"claude-leash/supervisor/internal/ipc"
)

// Run runs claude under the leash, and exits as claude did. An empty name means the real claude, wherever it is.
func Run(name string, args []string) {
	settings := loadSettings()
	for _, warning := range settings.Warnings {
		text.Notice(warning)
	}
	finder := install.NewFinder(os.Environ(), settings.Claude)
	path, missing := finder.Program(name)
	if missing != nil {
		fail(missing, missing.Code())
	}
	program := ipc.Program{Path: path, Trail: finder.Trail(path), Argv: append([]string{cmp.Or(name, "claude")}, args...)}

	env := proc.Env(os.Environ())
	if finder.Reentered() {
		env = env.With(claude.TriedVariable, program.Trail)
	} else if !cmdline.Parse(program.Argv).IsBackgroundService() {
		err := front.Run(program, settings.Policy)
		// A shortage passes, and is no reason to leave a claude unwatched.
		if proc.IsShortage(err) {
			fail(fmt.Errorf("cannot supervise: %w", err), lifecycle.CodeFailure)
		}
		text.Notice(fmt.Sprintf("cannot supervise (%v), so claude runs without the leash", err))
	}
	failure := &install.StartError{Program: path, Cause: syscall.Exec(path, program.Argv, env)}
	fail(failure, failure.Code())
}

// Guard is the main function of the guardian. args are as the front wrote them.
func Guard(args []string) {
	if err := guardian.Run(args, loadSettings()); !errors.Is(err, ipc.ErrNoFront) {
		text.Notice("cannot supervise: " + err.Error())
	}
	os.Exit(lifecycle.CodeFailure)
}

func loadSettings() *config.Settings {
	settings, err := config.Load()
	if err != nil {
		fail(err, lifecycle.CodeBadSetting)
	}
	return settings
}

func fail(err error, code int) {
	text.Notice(err.Error())
	os.Exit(code)
}
