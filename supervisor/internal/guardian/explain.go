package guardian

import (
	"fmt"
	"os"
	"strings"

	"claude-leash/internal/claude"
	"claude-leash/internal/proctree"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
	"claude-leash/lifecycle/ownership"
)

const maxNamedLeftovers = 5

// explain words an ending that was the leash's own choice.
func (r run) explain(outcome lifecycle.Outcome, session claude.SessionID, folder string, failure error) string {
	line := fmt.Sprintf("%s: %s", outcome.Reason, outcome.Reason.InWords())
	switch outcome.Reason {
	case lifecycle.Deadline:
		line += " of " + text.Duration(r.settings.MaxRuntime)
	case lifecycle.FolderGone:
		line += ": " + folder
	case lifecycle.HeldElsewhere, lifecycle.NotStarted, lifecycle.WakeFailed:
		if failure != nil {
			line = failure.Error()
		}
	}
	if outcome.PromptLost {
		line += "; if your last prompt has no answer, please send it again"
	}
	if outcome.ChangeLost {
		line += "; your last change of mode, model or settings may be lost, so please make it again"
	}
	if r.mode == lifecycle.Terminal && (outcome.Reason == lifecycle.Idle || outcome.Reason == lifecycle.WakeFailed) {
		line += "; to resume: " + r.resumeCommand(session)
	}
	return line
}

func (r run) resumeCommand(session claude.SessionID) string {
	command := "cd " + text.ShellWord(r.folder()) + " && "
	// The shell may have set it for that one command.
	if os.Getenv("CLAUDE_CONFIG_DIR") != "" {
		command += "CLAUDE_CONFIG_DIR=" + text.ShellWord(string(r.config)) + " "
	}
	command += "claude"
	if r.config.HasTranscript(session) {
		command += " --resume " + string(session)
	}
	return command
}

// describeLeftovers names what the default setting has left running. Whoever chose "keep" knows.
func describeLeftovers(result proctree.Result, setting lifecycle.Leftovers) string {
	var names []string
	for _, member := range result.Spared {
		if member.SpareReason == ownership.SpareLeftover {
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
