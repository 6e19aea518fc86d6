package claude

import (
	"encoding/json"
	"path/filepath"
	"slices"

	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
)

// Debug says how much of the extension's hard-coded debug output to keep.
type Debug string

const (
	DebugOff    Debug = "off"
	DebugFile   Debug = "file"
	DebugStderr Debug = "stderr"
)

// Invocation is a command line of claude's.
type Invocation struct {
	// Argv is the whole line, from the program's name on.
	Argv []string
	// prefix is how many words name the program: two in "node cli.js".
	prefix  int
	options options
	// inEnv is true if the options came in argsVariable, to keep them out of the process list.
	inEnv bool
}

const (
	argsFlag     = "--args-from-env"
	argsVariable = "CLAUDE_CODE_ARGS_FROM_ENV"
	// maxVariableSize stays below what Linux allows for one variable.
	maxVariableSize = 127 << 10
)

// Parse reads a command line that has at least the program's name.
func Parse(argv []string) Invocation {
	prefix := 1
	if len(argv) > 1 && isScriptHost(argv[0]) {
		prefix = 2 + max(slices.IndexFunc(argv[1:], func(word string) bool { return !isFlag(word) }), 0)
	}
	return Invocation{Argv: argv, prefix: prefix, options: parseOptions(argv[prefix:])}
}

// WithEnv takes the arguments from the environment, if the command line says that claude will.
func (i Invocation) WithEnv(env proc.Env) Invocation {
	var args []string
	if slices.Equal(i.Argv[i.prefix:], []string{argsFlag}) && json.Unmarshal([]byte(env.Get(argsVariable)), &args) == nil {
		i.options, i.inEnv = parseOptions(args), true
	}
	return i
}

func isScriptHost(program string) bool {
	return slices.Contains([]string{"node", "nodejs", "bun"}, filepath.Base(program))
}

func (i Invocation) subcommand() string {
	first := slices.IndexFunc(i.options, func(one option) bool { return one.name == "" })
	if first < 0 || i.options[:first].has("--print") {
		return ""
	}
	switch word := i.options[first].words[0]; word {
	case "accept-program", "agents", "attach", "auth", "auto-mode", "config", "daemon", "doctor", "gateway", "import", "install", "kill", "logs", "mcp",
		"plugin", "plugins", "purge", "remote-control", "respawn", "rm", "setup-token", "stop", "ultrareview", "update", "upgrade":
		return word
	}
	return ""
}

// IsBackgroundService reports whether this starts a part of the service that all background sessions share.
func (i Invocation) IsBackgroundService() bool {
	return len(i.options) > 0 && (i.options[0].words[0] == "daemon" || i.options[:1].has("--bg-pty-host", "--bg-spare"))
}

// Prints reports whether claude answers once and exits.
func (i Invocation) Prints() bool { return i.options.has("--print") }

// Mode is how a run with this line, this environment and this kind of stdout is connected.
func (i Invocation) Mode(env proc.Env, stdoutIsTerminal bool) lifecycle.Mode {
	subcommand := i.subcommand()
	switch {
	case subcommand == "" && i.options.value("--input-format") == "stream-json":
		if env.Get("CLAUDE_CODE_ENTRYPOINT") == "claude-vscode" && env.Get(startedByVariable) == "" {
			return lifecycle.Editor
		}
		return lifecycle.Stream
	case stdoutIsTerminal && !i.options.has("--print", "--help", "--version", "--background") &&
		(subcommand == "" || subcommand == "agents" || subcommand == "attach"):
		return lifecycle.Terminal
	}
	return lifecycle.Command
}

// Session is the ID that claude will write to, if the arguments tell.
func (i Invocation) Session() SessionID {
	if i.subcommand() != "" || i.options.has("--help", "--version") || !i.HoldsSession() {
		return ""
	}
	if resumed := i.options.value("--resume"); isUUID(resumed) && !i.options.has("--fork-session") {
		return SessionID(resumed)
	}
	if i.resumes() && !i.options.has("--fork-session") {
		return ""
	}
	return parseSessionID(i.options.value("--session-id"))
}

// HoldsSession is false where claude will not write to the session that it takes up, and so needs no lock. It hands the
// session to the background service or the desktop app, which have their own rules for one that is open, or it saves nothing.
func (i Invocation) HoldsSession() bool {
	return !i.options.has("--background", "--desktop") && !(i.resumes() && i.options.has("--no-session-persistence"))
}

// PicksSession reports whether claude will take up an existing session that the arguments do not identify.
func (i Invocation) PicksSession() bool {
	return i.Session() == "" && i.resumes() && !i.Forks() && i.HoldsSession()
}

// Forks reports whether claude will copy a session, whose ID it may show before it has its own.
func (i Invocation) Forks() bool { return i.options.has("--fork-session") }

func (i Invocation) resumes() bool {
	return i.options.has("--resume", "--continue", "--from-pr", "--teleport")
}

// WithDebug drops from the extension's pair "--debug --debug-to-stderr" what the setting does not keep.
func (i Invocation) WithDebug(debug Debug) Invocation {
	if debug == DebugStderr || i.inEnv {
		return i
	}
	for _, one := range i.options {
		at := len(i.Argv) - one.fromEnd
		if one.name != "--debug" || !slices.Equal(i.Argv[at:min(at+2, len(i.Argv))], []string{"--debug", "--debug-to-stderr"}) {
			continue
		}
		dropped := 2
		if debug == DebugFile {
			dropped = 1
		}
		// The pair may be all that keeps a plain word from becoming the value of a flag.
		if shorter := Parse(slices.Delete(slices.Clone(i.Argv), at+2-dropped, at+2)); len(shorter.options) == len(i.options)-dropped {
			return shorter.WithDebug(debug)
		}
	}
	return i
}
