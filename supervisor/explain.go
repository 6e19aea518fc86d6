package supervisor

import (
	"fmt"
	"strings"

	"claude-leash/internal/teardown"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

const maxNamedLeftovers = 5

// explain words an ending that was the leash's own choice.
func (g *guardian) explain(outcome lifecycle.Outcome) string {
	line := fmt.Sprintf("%s: %s", outcome.Reason, outcome.Reason.InWords())
	switch outcome.Reason {
	case lifecycle.Deadline:
		line += " of " + text.Duration(g.settings.MaxRuntime)
	case lifecycle.FolderGone:
		line += ": " + g.workFolder.Path
	case lifecycle.Idle:
		if g.mode == lifecycle.Terminal {
			line += "; to resume: " + g.resumeCommand()
		}
	case lifecycle.HeldElsewhere, lifecycle.NotStarted, lifecycle.WakeFailed:
		if g.trouble != nil {
			line = g.trouble.Error()
		}
	}
	if outcome.PromptLost {
		line += "; the last prompt was not answered, so please send it again"
	}
	return line
}

func (g *guardian) resumeCommand() string {
	command := "cd " + text.ShellWord(g.launchFolder) + " && "
	// The shell may have set it for that one command.
	if g.tree.Inherited.Get("CLAUDE_CONFIG_DIR") != "" {
		command += "CLAUDE_CONFIG_DIR=" + text.ShellWord(string(g.config)) + " "
	}
	command += "claude"
	if g.config.HasTranscript(g.session) {
		command += " --resume " + string(g.session)
	}
	return command
}

// describeLeftovers names what the default setting has left running. Whoever chose "keep" knows.
func describeLeftovers(result teardown.Result, setting lifecycle.Leftovers) string {
	var names []string
	for _, member := range result.Spared {
		if member.SpareReason == lifecycle.SpareLeftover {
			names = append(names, fmt.Sprintf("%s (pid %d)", member.Name, member.PID))
		}
	}
	if len(names) == 0 || setting != lifecycle.LeftoversAuto {
		return ""
	}
	if len(names) > maxNamedLeftovers {
		names = append(names[:maxNamedLeftovers], fmt.Sprintf("and %d more", len(names)-maxNamedLeftovers))
	}
	return "left running: " + strings.Join(names, ", ") + `; leftovers = "kill" would end what the Bash tool detached`
}
