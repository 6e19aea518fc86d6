package rig

import (
	"strings"

	"claude-leash/integration/standin/spec"
)

// A Prompt is the user's text. Its directives, one a line, script the mock
// model's reply; to any other text, and to a tool's result, the reply is "ok".
type Prompt string

const (
	sayDirective  = "SAY: "
	toolDirective = "TOOL: "
	holdDirective = "HOLD: "
)

// Together joins directives into one prompt, and so into one reply.
func Together(prompts ...Prompt) Prompt {
	lines := make([]string, len(prompts))
	for i, prompt := range prompts {
		lines[i] = string(prompt)
	}
	return Prompt(strings.Join(lines, "\n"))
}

// Say makes the model answer with one line of text.
func Say(text string) Prompt { return Prompt(sayDirective + text) }

// UseTool makes the model call a tool.
func UseTool(name string, input Object) Prompt { return toolPrompt(name, spec.JSON(input)) }

func toolPrompt(name, input string) Prompt { return Prompt(toolDirective + name + " " + input) }

// Bash makes the model run a command and wait for it.
func Bash(command string) Prompt {
	return UseTool("Bash", Object{"command": command, "description": "test command"})
}

// Background makes the model start a background task.
func Background(command string) Prompt {
	return UseTool("Bash", Object{"command": command, "description": "test task", "run_in_background": true})
}

// Nohup makes the model detach a command on purpose.
func Nohup(command string) Prompt { return Bash("nohup " + command + " >/dev/null 2>&1 &") }

// NeedsPermission makes the model call a tool that claude asks the host about.
func (s *Sandbox) NeedsPermission() Prompt {
	return UseTool("Write", Object{"file_path": s.Path("written-" + spec.NewUUID()), "content": "text"})
}

// SpawnFrom makes the stand-in start a shell command as that part of claude would, and not wait for it.
func SpawnFrom(origin spec.Origin, command string) Prompt {
	return toolPrompt(spec.ToolSpawn, spec.JSON(spec.Spawn{Origin: origin, Command: command}))
}

// ExitWith makes the stand-in exit by itself, in mid-turn.
func ExitWith(code int) Prompt { return toolPrompt(spec.ToolExit, spec.JSON(spec.Exit{Code: code})) }
