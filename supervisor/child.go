package supervisor

import (
	"os"
	"os/signal"
	"syscall"

	"claude-leash/internal/claude"
	"claude-leash/internal/contain"
	"claude-leash/internal/proc"
	"claude-leash/internal/state"
	"claude-leash/lifecycle"
)

// child is the claude of the moment.
type child struct {
	proc.Info
	// registered is the process in claude's registry. It is another where the child is a wrapper script.
	registered proc.Info
	entry      claude.Entry
	watched    bool

	// running is true until the child has been reaped.
	running         bool
	frozen, leaving bool
	ownSession      bool
	status          lifecycle.Status
}

// claudes are the processes that get the first signal and the grace.
func (c child) claudes() []proc.Info {
	switch {
	case c.PID == 0:
		return nil
	case c.registered.PID == 0 || c.registered.ID == c.ID:
		return []proc.Info{c.Info}
	}
	return []proc.Info{c.Info, c.registered}
}

func (g *guardian) start() {
	g.workFolder, _ = proc.WorkingDir(os.Getpid())
	g.launchFolder = g.workFolder.Path
	g.spawn(g.invocation.Argv, "", func() {})
	_ = os.Chdir("/")
	g.write(state.Record{Event: state.EventStart, PID: g.front.PID, Mode: g.mode, Folder: g.launchFolder})
}

// spawn starts claude in folder, or here. attached is called once its streams exist.
func (g *guardian) spawn(argv []string, folder string, attached func()) {
	if err := g.forkExec(argv, folder, attached); err != nil {
		failure := &claude.StartError{Program: g.program.path, Cause: err}
		g.trouble = failure
		g.step(lifecycle.StartFailed{Code: failure.Code()})
	}
}

func (g *guardian) forkExec(argv []string, folder string, attached func()) error {
	attributes := &syscall.ProcAttr{
		Dir:   folder,
		Env:   contain.Marker(g.address.String()).AddTo(os.Environ()).With(claude.TriedVariable, g.program.trail),
		Files: []uintptr{0, 1, 2},
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	}
	if g.streams != nil {
		stdin, stdout, err := g.streams.Attach()
		if err != nil {
			return err
		}
		for fd, file := range []*os.File{stdin, stdout} {
			if file != nil {
				attributes.Files[fd] = file.Fd()
				defer file.Close()
			}
		}
	}
	attached()
	if g.streams != nil && g.stream == nil {
		attributes.Sys = &syscall.SysProcAttr{Setsid: true, Setctty: true, Ctty: syscall.Stdout}
	}
	// A shell ignores these two in $(…), and claude would then never stop to ask for the terminal.
	if g.terminal.jobInForeground() {
		proc.DefaultAction(syscall.SIGTTIN)
		proc.DefaultAction(syscall.SIGTTOU)
	} else if !g.inheritedTTOU {
		proc.DefaultAction(syscall.SIGTTOU)
	}
	pid, err := syscall.ForkExec(g.program.path, argv, attributes)
	signal.Ignore(syscall.SIGTTOU)
	if err != nil {
		return err
	}
	// Only this goroutine reaps, so the row is there even if claude has already exited.
	info, _ := proc.Stat(pid)
	info.PID, info.Group = pid, pid
	g.child = child{Info: info, running: true, ownSession: attributes.Sys.Setsid}
	g.introduce(info, true)
	return nil
}

// introduce tells those who may have to end a claude which process it is.
func (g *guardian) introduce(info proc.Info, first bool) {
	g.tree.Container.Include(info.ID)
	g.lock.Guards(info.ID)
	g.link.send(noteFields{Kind: noteClaude, Yes: first, PID: int32(info.PID), Start: info.Start, Code: int32(info.Group)})
}

func (g *guardian) onChildChanged(pid int, waited syscall.WaitStatus) {
	status, ended := statusOf(waited)
	stoppedBy := proc.StopSignal(waited)
	switch {
	case pid != g.child.PID || !g.child.running:
	case ended:
		g.child.running, g.child.status = false, status
		g.step(lifecycle.ClaudeExited{Status: status})
	case stoppedBy == 0:
		g.onContinued()
	default:
		g.onStopped(stoppedBy)
	}
}
