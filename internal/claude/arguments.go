package claude

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// Where the arguments of a woken claude come from, with or without a wire.

// withoutSpent drops the arguments that have acted, and must not act again.
func (h history) withoutSpent(o options) options {
	forked := o.has("--fork-session")
	o = slices.DeleteFunc(slices.Clone(o), func(one option) bool { return rowFor(one.name).action == drop })
	// The cut is not in the transcript until a prompt has been added after it.
	if h.prompted || forked {
		o = o.without("--resume-session-at", "--resume-drops-turn")
	}
	if h.renamed || h.hasHistory {
		o = o.without("--name")
	}
	return o
}

// newPlan holds what a stream session and a terminal session have in common. The obstacle is empty if there is none.
func newPlan(invocation Invocation, h history, around Surroundings) (plan ResumePlan, obstacle string) {
	o := invocation.options
	plan = ResumePlan{
		Folder: around.LaunchFolder, invocation: invocation, options: h.withoutSpent(o),
		hasHistory: h.hasHistory, config: around.Config, session: around.Session,
	}
	// A resume finds its way back into a worktree. Until a prompt has written that down, it takes the name.
	if o.has("--worktree") && !h.prompted {
		_, worktree, _ := strings.Cut(around.WorkFolder, "/.claude/worktrees/")
		if worktree == "" || strings.ContainsAny(worktree, "/+") {
			return plan, "the name of its worktree is not known"
		}
		plan.options = plan.options.with("--worktree", worktree)
	}
	for _, one := range o {
		if obstacle := one.obstacle(around.LaunchFolder); obstacle != "" {
			return plan, obstacle
		}
	}
	for _, entry := range around.Env {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "CLAUDE_") && strings.HasSuffix(name, "_FILE_DESCRIPTOR") {
			return plan, printable(name) + " names a secret that claude can read only once"
		}
	}
	switch {
	case h.hasHistory && o.has("--no-session-persistence"):
		return plan, "--no-session-persistence leaves it without a transcript"
	case around.Session == "":
		return plan, "its session ID is not known"
	case plan.Folder == "":
		return plan, "its folder is not known"
	case h.hasHistory && !around.Config.HasTranscript(around.Session):
		return plan, "its conversation is without a transcript"
	}
	return plan, ""
}

// obstacle says why a second claude cannot be given this flag. Paths are relative to folder.
func (one option) obstacle(folder string) string {
	if one.name == "" {
		return ""
	}
	entry := rowFor(one.name)
	if entry.action != reread {
		return entry.obstacle("flag", one.name)
	}
	for _, path := range one.values {
		if strings.HasPrefix(strings.TrimSpace(path), "{") {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder, path)
		}
		if file, err := os.Stat(path); err != nil || !file.Mode().IsRegular() {
			return "the file for " + one.name + " cannot be read again"
		}
	}
	return ""
}
