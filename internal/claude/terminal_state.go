package claude

import (
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"time"
)

// TerminalState is what the transcript and the registry show of a session that has no wire.
type TerminalState struct {
	// Commands are the built-in ones since the run began, in order. Skills and custom commands are left out.
	Commands []Command
	// HasHistory is true once there is a conversation; Prompted, once this run has added to it.
	HasHistory, Prompted bool
	// Model, Effort and PermissionMode are the values in force, or empty where they are not known.
	Model, Effort, PermissionMode string
	// Folders are those that the session has added.
	Folders []string
	// Obstacle is a reason not to park that no command shows.
	Obstacle string
}

// TerminalSigns is what is known of a terminal session besides its transcript.
type TerminalSigns struct {
	UI        UI
	Shortcuts Shortcuts
	Entry     Entry
	// StatusChanged is true if a claude of this run has been anything but idle.
	StatusChanged bool
}

// TerminalState sums up what the run has changed. It reads files.
func (t *Transcript) TerminalState(signs TerminalSigns, around Surroundings) TerminalState {
	complete, keys := t.update(around.Session), signs.Shortcuts
	t.mu.Lock()
	c := t.changes
	c.commands = slices.Clone(c.commands)
	t.mu.Unlock()

	state := TerminalState{Prompted: !c.promptedAt.IsZero(), PermissionMode: signs.UI.PermissionMode}
	// Where claude saves no transcript, only these tell that there is a conversation to lose.
	state.HasHistory = signs.StatusChanged || keys.sentText || around.Config.HasTranscript(around.Session)
	var model, effort choice
	for _, command := range c.commands {
		switch {
		case command.Name == "/model" && !strings.HasPrefix(command.Output, "Set model to"),
			command.Name == "/effort" && !strings.HasPrefix(command.Output, "Set effort level to"):
			// It was refused or cancelled, unless claude has changed its words.
			if strings.HasPrefix(command.Output, "Kept") || strings.HasPrefix(command.Output, "Cancel") {
				continue
			}
			model, effort = choice{at: command.at}, choice{at: command.at}
		case command.Name == "/model":
			if model = (choice{command.Args, command.at}); command.Args == "" {
				effort = model // the picker sets both
			}
		case command.Name == "/effort":
			level, _, _ := strings.Cut(strings.TrimPrefix(command.Output, "Set effort level to "), " ")
			if effort = (choice{at: command.at}); slices.Contains([]string{"low", "medium", "high", "xhigh", "max"}, level) {
				effort.value = level
			}
		case command.Name == "/config" && strings.Contains(strings.ToLower(command.Args+command.Output), "model"):
			model = choice{at: command.at}
		case command.Name == "/add-dir":
			if folder := addedFolder(command.Output); folder != "" {
				state.Folders = append(state.Folders, folder)
			} else if strings.HasPrefix(command.Output, "Added") {
				state.Obstacle = "the folder that /add-dir added is not known"
			}
		default:
			state.Commands = append(state.Commands, command.Command)
		}
	}
	if keys.pickerAt.After(model.at) {
		model = choice{at: keys.pickerAt}
	}
	if keys.pickerAt.After(effort.at) {
		effort = choice{at: keys.pickerAt}
	}
	var modelKnown, effortKnown bool
	state.Model, modelKnown = model.inForce(c.answer.model, c.answer.askedAt)
	state.Effort, effortKnown = effort.inForce(c.answer.effort, c.answer.askedAt)
	switch {
	case signs.Entry.Viewer:
		state.Obstacle = "it shows a session that has moved to the background"
	case state.PermissionMode == "":
		state.Obstacle = "its screen does not show the input box and the permission mode"
	case !complete, state.HasHistory && around.Env.Get("CLAUDE_CODE_SKIP_PROMPT_HISTORY") != "":
		state.Obstacle = "its transcript may not hold the whole conversation"
	case !modelKnown || !effortKnown:
		state.Obstacle = "the model or effort that was picked is not known until the next answer"
	case keys.rewindAt.After(c.promptedAt):
		state.Obstacle = "it may have been rewound, which is not saved until the next prompt"
	case keys.toggled:
		state.Obstacle = "a shortcut may have switched thinking or fast mode, which only this claude remembers"
	case c.overflowed:
		state.Obstacle = "it has run more commands than the leash follows"
	case slices.ContainsFunc(c.skills, hasHooks):
		state.Obstacle = "it has hooks that a skill added, which a new claude would lack"
	}
	return state
}

// choice is a setting that the user has changed at some time. Its value is empty if a picker chose it.
type choice struct {
	value string
	at    time.Time
}

// inForce takes what a picker chose from the answer to a later prompt. The value is empty if there was no choice.
func (c choice) inForce(answered string, askedAt time.Time) (value string, known bool) {
	switch {
	case c.value != "" || c.at.IsZero():
		return c.value, true
	case askedAt.After(c.at):
		return answered, true
	}
	return "", false
}

// addedFolder reads the output of /add-dir, which has the path in bold unless colours are off.
func addedFolder(output string) string {
	rest, added := strings.CutPrefix(output, "Added ")
	end := strings.LastIndex(rest, " as a working directory")
	if !added || end < 0 {
		return ""
	}
	if folder := strings.TrimSuffix(strings.TrimPrefix(rest[:end], "\x1b[1m"), "\x1b[22m"); filepath.IsAbs(folder) {
		return folder
	}
	return ""
}

// hasHooks reads the front matter of the skill in folder. A bundled skill has no file, and no hooks.
func hasHooks(folder string) bool {
	file, err := os.OpenFile(filepath.Join(folder, "SKILL.md"), os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return !os.IsNotExist(err)
	}
	defer file.Close()
	start, _ := io.ReadAll(io.LimitReader(file, 64<<10))
	_, rest, _ := strings.Cut(string(start), "---")
	frontMatter, _, _ := strings.Cut(rest, "\n---")
	for line := range strings.Lines(frontMatter) {
		if key, _, _ := strings.Cut(line, ":"); strings.Trim(key, ` "'`) == "hooks" {
			return true
		}
	}
	return false
}
