package claude

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"claude-leash/internal/proc"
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

	snapshot Snapshot
	options  options
	config   ConfigFolder
	session  SessionID
}

// Plan works out the plan, or says what stands in its way.
func (s Snapshot) Plan(around Surroundings) (ResumePlan, error) {
	plan := ResumePlan{Folder: around.LaunchFolder, snapshot: s, config: around.Config, session: around.Session}
	o := s.invocation.options
	// A resume finds its way back into a worktree. Until a prompt has written that down, it takes the name.
	needsWorktree := o.has("--worktree") && !s.record.prompted
	_, worktree, _ := strings.Cut(around.WorkFolder, "/.claude/worktrees/")
	o = s.applySettings(s.withoutOneTimeOptions(o))
	if needsWorktree {
		o = o.with("--worktree", worktree)
	}
	if s.listed {
		o = s.grants.applyArguments(o)
	}
	plan.options = s.record.permissions.applyMode(o)

	obstacle := cmp.Or(s.record.obstacle, s.startObstacle(around))
	switch {
	case obstacle != "":
	case s.sessionHooks || s.record.goal:
		obstacle = "hooks that the session added"
	case needsWorktree && (worktree == "" || strings.ContainsAny(worktree, "/+")):
		obstacle = "a worktree whose name is not known"
	case s.record.askModel && s.model == "":
		obstacle = "a model that claude does not name"
	case around.Session == "" || plan.Folder == "":
		obstacle = "a session whose ID or folder is not known"
	case s.record.hasHistory && (o.has("--no-session-persistence") || !around.Config.HasTranscript(around.Session)):
		obstacle = "a conversation without a transcript"
	default:
		return plan, nil
	}
	return ResumePlan{}, errors.New(obstacle)
}

func (s Snapshot) withoutOneTimeOptions(o options) options {
	o = o.without("--resume", "--continue", "--from-pr", "--teleport", "--fork-session", "--session-id",
		"--worktree", "--tmux", "--init", "--maintenance", "--file", "--reply-on-resume")
	// The cut is not in the transcript until a prompt has been added after it.
	if s.record.prompted || s.invocation.options.has("--fork-session") {
		o = o.without("--resume-session-at", "--resume-drops-turn")
	}
	if s.record.renamed || s.record.hasHistory {
		o = o.without("--name")
	}
	return o
}

func (s Snapshot) applySettings(o options) options {
	set := func(name, value string, changed bool) {
		if changed {
			if o = o.without(name); value != "" {
				o = o.with(name, value)
			}
		}
	}
	set("--model", s.record.model, s.record.model != "")
	set("--model", s.model, s.record.askModel)
	set("--effort", s.effort, s.record.askEffort)
	set("--advisor", s.advisor, s.record.askAdvisor)
	return o
}

// startObstacle finds what the first claude was given that a second cannot have.
func (s Snapshot) startObstacle(around Surroundings) string {
	o := s.invocation.options
	if o.has("--await-claim", "--sdk-url") {
		return "a claude that was started to be claimed or attached"
	}
	if o.has("--agent") || s.mainAgent || view(s.record.initialize).Get("agent").Str != "" {
		return "a main agent, whose initial prompt would run again"
	}
	if firstFlag := slices.IndexFunc(o, func(one option) bool { return one.name != "" }); firstFlag >= 0 && o[firstFlag:].has("") {
		return "a prompt among the arguments"
	}
	for _, entry := range around.Env {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "CLAUDE_") && strings.HasSuffix(name, "_FILE_DESCRIPTOR") {
			return "a secret that claude can read only once"
		}
	}
	for _, one := range o {
		if !slices.Contains([]string{"--mcp-config", "--settings", "--agents", "--system-prompt-file", "--append-system-prompt-file"}, one.name) {
			continue
		}
		for _, path := range one.values {
			if strings.HasPrefix(strings.TrimSpace(path), "{") {
				continue
			}
			if !filepath.IsAbs(path) {
				path = filepath.Join(around.LaunchFolder, path)
			}
			if file, err := os.Stat(path); err != nil || !file.Mode().IsRegular() {
				return "a file for " + one.name + " that cannot be read again"
			}
		}
	}
	return ""
}

// Argv is the command line of the new claude. It fails rather than go on with an empty conversation.
func (r ResumePlan) Argv() ([]string, error) {
	flag := "--resume"
	if !r.config.HasTranscript(r.session) {
		if r.snapshot.record.hasHistory {
			return nil, fmt.Errorf("the transcript of session %s cannot be found", r.session)
		}
		flag = "--session-id"
	}
	return r.snapshot.invocation.withOptions(r.options.with(flag, string(r.session))).Argv, nil
}

// Restore gives a new claude the state that no argument carries, checks its permissions, and calls done.
func (c *Conversation) Restore(r ResumePlan, done func(error)) {
	s := r.snapshot
	var queue []injectedRequest
	for _, body := range s.restoringRequests() {
		queue = append(queue, injectedRequest{body, mustSucceed(view(body))})
	}
	// The last reply also marks the end of the notices that the requests above have caused.
	queue = append(queue, injectedRequest{encode(request("list_permission_rules")), func(reply message) error {
		if s.listed && !s.grants.heldBy(reply.at("response.state")) {
			return errors.New("the new claude does not have the session's permission rules")
		}
		return nil
	}})
	c.record.permissions.carried = s.grants
	c.Mute()
	c.injector.begin(queue, func(err error) {
		c.injector.muted = err != nil
		done(err)
	})
}

func (s Snapshot) restoringRequests() (bodies [][]byte) {
	if s.record.initialize != nil {
		bodies = append(bodies, s.initializeRequest())
	}
	var flagSettings message
	for _, one := range s.record.replays {
		if one.key == "apply_flag_settings" {
			flagSettings = view(one.body["settings"])
		}
		// A transcript holds the name, and perhaps a newer one.
		if one.key != "rename_session" || !s.record.hasHistory {
			bodies = append(bodies, encode(one.body))
		}
	}
	added := object{}
	if s.grants.needSettings() {
		added["permissions"] = s.grants.joinedWith(flagSettings.at("permissions"))
	}
	if s.ultracode && s.record.askEffort {
		added["ultracode"] = []byte("true")
	}
	if len(added) > 0 {
		bodies = append(bodies, encode(request("apply_flag_settings").with("settings", encode(added))))
	}
	// The argument is not enough: a transcript or a setting can move claude to another mode.
	if mode := s.record.permissions.mode; mode != "" && mode != modeBypass && mode != "auto" {
		bodies = append(bodies, encode(request("set_permission_mode").with("mode", encode(mode))))
	}
	return bodies
}

func (s Snapshot) initializeRequest() []byte {
	if first := view(s.record.initialize); s.record.renamed && first.Get("title").Exists() {
		members := first.object()
		delete(members, "title")
		return encode(members)
	}
	return s.record.initialize
}
