package claude

import (
	"fmt"
	"slices"

	"claude-leash/internal/sys/proc"
)

// Surroundings are the facts outside the wire on which a plan depends.
type Surroundings struct {
	Config ConfigFolder
	Env    proc.Env
	// Session is the ID that the run holds.
	Session SessionID
	// LaunchFolder is where claude was started, and WorkFolder where it is now.
	LaunchFolder, WorkFolder string
}

// ResumePlan is how to bring a parked session back in a new claude.
type ResumePlan = Revival

// Revival is the name under which package relay has released ResumePlan.
type Revival struct {
	Folder string

	invocation Invocation
	options    options
	hasHistory bool
	config     ConfigFolder
	session    SessionID
	// snapshot is empty for a session without a wire.
	snapshot Snapshot
}

// Command is the command line of the new claude, with its environment. It reads the disk, and fails rather than
// go on with an empty conversation.
func (r ResumePlan) Command(env proc.Env) ([]string, proc.Env, error) {
	flag := "--resume"
	if !r.config.HasTranscript(r.session) {
		if r.hasHistory {
			return nil, nil, fmt.Errorf("the transcript of session %s cannot be found", r.session)
		}
		flag = "--session-id"
	}
	args := r.options.with(flag, string(r.session)).words()
	if r.invocation.inEnv {
		return r.invocation.Argv, env.With(argsVariable, string(encode(args))), nil
	}
	return slices.Concat(r.invocation.Argv[:r.invocation.prefix], args), env, nil
}
