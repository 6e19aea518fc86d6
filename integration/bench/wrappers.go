//go:build linux

package main

import (
	"slices"

	"claude-leash/integration/rig"
)

// A wrapper is what stands between the host and claude.
type wrapper string

const (
	bare     wrapper = "bare"
	leash    wrapper = "leash"
	release  wrapper = "release"
	tini     wrapper = "tini"
	dumbInit wrapper = "dumb-init"
	catRelay wrapper = "cat relay"
	script   wrapper = "script"
)

var supervisors = []wrapper{bare, leash, tini, dumbInit}

// withoutSubreaper makes the leash follow its tree as it must on macOS.
var withoutSubreaper = rig.Setting("without", "subreaper")

func namesOf(wrappers []wrapper) (names []string) {
	for _, w := range wrappers {
		names = append(names, string(w))
	}
	return names
}

// A lab is a sandbox with the released leash, whatever the environment asks of the tests.
type lab struct {
	*rig.Sandbox
	t rig.T
}

func newLab(t rig.T, claude rig.Claude) lab {
	box := rig.New(t, claude)
	box.Leash = rig.StaticLeash(t)
	delete(box.Env, "CLAUDE_LEASH_WITHOUT")
	box.UseRealMemory()
	return lab{box, t}
}

func (l lab) wrap(w wrapper, argv ...string) []string {
	switch w {
	case leash:
		return slices.Concat([]string{l.Leash}, argv)
	case release:
		return slices.Concat([]string{rig.ReleasedLeash(l.t)}, argv)
	case tini:
		// As a subreaper that signals the whole group, which is the most that it can do.
		return slices.Concat([]string{rig.Tool(l.t, "tini"), "-s", "-g", "--"}, argv)
	case dumbInit:
		return slices.Concat([]string{rig.Tool(l.t, "dumb-init")}, argv)
	case script:
		return []string{rig.Tool(l.t, "script"), "--quiet", "--command", rig.Quote(argv...), "/dev/null"}
	case catRelay:
		return slices.Concat([]string{rig.Tool(l.t, "sh"), "-c", `cat | "$@" | cat`, "sh"}, argv)
	}
	return argv
}

// editorRun is the extension's command under a wrapper. It lacks the debug flags, for only the leash would drop them.
func (l lab) editorRun(w wrapper, launch rig.Launch) rig.Program {
	launch.Bare = true
	program := l.Program(launch)
	plain := slices.DeleteFunc(program.Argv, func(arg string) bool { return arg == "--debug" || arg == "--debug-to-stderr" })
	program.Argv = l.wrap(w, plain...)
	return program
}

// open starts an editor run with the rig as its host, where nothing on the wire is timed.
func (l lab) open(w wrapper, launch rig.Launch) *rig.Host {
	defer l.TakeStartSlot()()
	host := &rig.Host{Run: l.Spawn(l.editorRun(w, launch))}
	host.Call("initialize", nil)
	return host
}
