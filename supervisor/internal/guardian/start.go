package guardian

import (
	"os"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/install"
	"claude-leash/internal/proctree/contain"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
	"claude-leash/supervisor/internal/ipc"
)

func (g *guardian) start() {
	g.spawn(g.invocation.Argv, os.Environ(), "", func() {})
	if g.mode != lifecycle.Terminal {
		_ = os.Chdir("/")
	}
	g.records.write(state.Record{Event: state.EventStart, PID: g.front.PID, Mode: g.mode, Folder: g.launchFolder})
}

// spawn starts claude in folder, or here. attached is called once its streams exist.
func (g *guardian) spawn(argv []string, env proc.Env, folder string, attached func()) {
	command := child.Command{
		Path: g.program.Path, Argv: argv, Folder: folder, Stdio: [3]uintptr{0, 1, 2}, OwnSession: g.host.onPty,
		Env: contain.Marker(g.address.String()).AddTo(env).With(claude.TriedVariable, g.program.Trail),
	}
	stdin, stdout, err := g.host.Attach()
	if err == nil {
		for fd, file := range []*os.File{stdin, stdout} {
			if file != nil {
				command.Stdio[fd] = file.Fd()
				defer file.Close()
			}
		}
		if g.host.terminal != nil && g.host.terminal.CarriesStderr() {
			command.Stdio[2] = command.Stdio[1]
		}
		attached()
		err = g.job.Start(func() error { return g.child.Start(command) })
	}
	if err != nil {
		failure := &install.StartError{Program: g.program.Path, Cause: err}
		g.ending.failure = failure
		g.queue.push(lifecycle.StartFailed{Code: failure.Code()})
	}
}

// onIdentified tells those who may have to end a claude which process it is.
func (g *guardian) onIdentified(claude proc.Info, first bool) {
	g.session.guard(claude.ID)
	g.conn.Send(ipc.Claude{ID: claude.ID, Group: claude.Group, First: first})
}
