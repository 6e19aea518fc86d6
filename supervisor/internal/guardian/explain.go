package guardian

import (
	"fmt"
	"os"

	"claude-leash/internal/claude"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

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
