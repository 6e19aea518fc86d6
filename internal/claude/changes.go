package claude

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// changes is what a run's transcripts show of the state that lives in claude's memory. Like that state, it outlasts /clear.
type changes struct {
	// since is the start of the run. Older records are another claude's.
	since time.Time
	// commands are the built-in ones that a wake has to do something about.
	commands []timedCommand
	skills   []string
	// overflowed is true if either list is incomplete.
	overflowed bool
	// awaitsOutput is true if the next output is that of the last command in the list.
	awaitsOutput bool

	promptedAt time.Time
	// answer is the last reply to a prompt, and askedAt the time of that prompt.
	answer struct {
		askedAt       time.Time
		model, effort string
	}
}

type timedCommand struct {
	Command
	at time.Time
}

const maxChanges = 256

func (c *changes) note(record message) {
	kind := record.kind()
	if kind != "assistant" && kind != "user" && kind != "system" {
		return
	}
	at := writtenAt(record)
	if at.Before(c.since) {
		return
	}
	if kind == "assistant" {
		if model := cmp.Or(record.id("requestedModel"), record.id("message.model")); model != "<synthetic>" {
			c.answer.askedAt, c.answer.model, c.answer.effort = c.promptedAt, model, record.id("effort")
		}
		return
	}
	text := cmp.Or(record.Get("message.content").Str, record.Get("message.content.0.text").Str, record.Get("content").Str)
	skill, isSkill := strings.CutPrefix(text, "Base directory for this skill: ")
	switch {
	// The record of a skill or a custom command begins with another element.
	case strings.HasPrefix(text, "<command-name>"):
		command := Command{Name: canonicalName(clip(element(text, "command-name"), maxTitleSize)), Args: clip(element(text, "command-args"), maxTitleSize)}
		if c.awaitsOutput = rowFor(command.Name).action != keep; c.awaitsOutput {
			c.commands = appendWithin(c.commands, timedCommand{command, at}, &c.overflowed)
		}
	case strings.HasPrefix(text, "<local-command-stdout>"):
		if last := len(c.commands) - 1; c.awaitsOutput {
			c.awaitsOutput = false
			c.commands[last].Output = clip(element(text, "local-command-stdout"), 8*maxTitleSize)
		}
	case isSkill && record.Get("isMeta").Bool():
		if folder, _, _ := strings.Cut(skill, "\n"); !slices.Contains(c.skills, folder) {
			c.skills = appendWithin(c.skills, clip(folder, 4*maxTitleSize), &c.overflowed)
		}
	case kind == "user" && !record.Get("isMeta").Bool() && !record.Get("message.content.0.tool_use_id").Exists():
		c.promptedAt = at
	}
}

func appendWithin[T any](list []T, item T, overflowed *bool) []T {
	if len(list) >= maxChanges {
		*overflowed = true
		return list
	}
	return append(list, item)
}

// Command is a built-in slash command that claude has run.
type Command struct {
	// Name begins with the slash.
	Name, Args string
	// Output is what claude printed in answer, where that is known.
	Output string
}
