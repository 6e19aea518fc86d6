package claude

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"claude-leash/internal/sys/proc"
)

// PlanTerminal works out how to wake a terminal session, or says in plain words what stands in the way.
// It reads files. Give it the run's first command line each time, and not that of a woken claude.
func (i Invocation) PlanTerminal(state TerminalState, around Surroundings) (ResumePlan, error) {
	renamed := slices.ContainsFunc(state.Commands, func(c Command) bool { return canonicalName(c.Name) == "/rename" })
	state.HasHistory = state.HasHistory || i.options.has("")
	plan, obstacle := newPlan(i, history{state.HasHistory, state.Prompted, renamed}, around)
	obstacle = cmp.Or(state.Obstacle, obstacle)
	for _, command := range state.Commands {
		obstacle = cmp.Or(obstacle, state.obstacle(command, i.options))
	}
	if obstacle == "" && state.HasHistory && i.options.has("--agent") {
		obstacle = "it has a main agent, whose initial prompt could run again"
	}
	if obstacle != "" {
		return ResumePlan{}, errors.New(obstacle)
	}
	// A prompt among the arguments has been answered.
	o := plan.options.without("").replacing("--model", state.Model != "", state.Model).replacing("--effort", state.Effort != "", state.Effort)
	plan.options = (&permissions{mode: state.PermissionMode}).applyMode(o).with("--add-dir", state.Folders...)
	return plan, nil
}

func (s TerminalState) obstacle(command Command, o options) string {
	name := canonicalName(command.Name)
	switch {
	case s.Model == "" && (name == "/model" || name == "/config" && strings.Contains(strings.ToLower(command.Args+command.Output), "model")):
		return "the model that " + name + " chose is not known"
	case name == "/effort" && s.Effort == "":
		return "the level that /effort chose is not known"
	// These three save their choice, but the flag would override it.
	case name == "/advisor" && o.has("--advisor"), name == "/autocompact" && o.has("--autocompact"), name == "/fast" && o.has("--fast-mode"):
		return "the value that " + name + " chose is not known"
	case name == "/goal" && command.Args != "":
		return "the command /goal adds hooks that a new claude would lack"
	}
	return rowFor(name).obstacle("command", name)
}

// WakeEnv is the environment for a woken terminal session. It keeps claude from offering to resume an old, long
// conversation from a summary, which a session that had stayed awake would not do.
func WakeEnv(env proc.Env) proc.Env {
	return env.With("CLAUDE_CODE_RESUME_THRESHOLD_MINUTES", "99999999")
}

// HasChatUI reports whether this line, typed at a terminal, opens a conversation that could be parked.
func (i Invocation) HasChatUI() bool {
	return i.subcommand() == "" && !i.options.has("--print", "--input-format")
}
