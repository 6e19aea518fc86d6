package claude

import (
	"cmp"
	"errors"
	"fmt"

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

	invocation Invocation
	options    options
	hasHistory bool
	config     ConfigFolder
	session    SessionID
	// snapshot is empty for a session without a wire.
	snapshot Snapshot
}

// Plan works out the plan, or says in plain words what stands in its way. It reads files.
func (s Snapshot) Plan(around Surroundings) (ResumePlan, error) {
	plan, obstacle := newPlan(s.invocation, s.record.history, around)
	if obstacle = cmp.Or(s.record.obstacle, s.obstacle(), obstacle); obstacle != "" {
		return ResumePlan{}, errors.New(obstacle)
	}
	o := s.settings().apply(plan.options)
	if s.listed {
		o = s.grants.applyArguments(o)
	}
	plan.snapshot, plan.options = s, s.record.permissions.applyMode(o)
	return plan, nil
}

func (s Snapshot) settings() (changed settings) {
	if s.record.askModel {
		changed.model = &s.model
	} else if s.record.model != "" {
		changed.model = &s.record.model
	}
	if s.record.askEffort {
		changed.effort = &s.effort
	}
	if s.record.askAdvisor {
		changed.advisor = &s.advisor
	}
	return changed
}

func (s Snapshot) obstacle() string {
	switch {
	case s.invocation.options.hasPrompt():
		return "a prompt among the arguments would be sent again"
	case s.hasAgent() && s.record.hasHistory && !s.record.skipsInitialPrompt():
		return "it has a main agent, and a claude before 2.1.358 would run that agent's initial prompt again"
	case s.record.unprompted && !s.hasAgent():
		return "its first turn began without a prompt, and would begin again"
	case s.sessionHooks || s.record.goal:
		return "it has hooks that a skill, an agent or a goal added, which a new claude would lack"
	case s.record.askModel && s.model == "":
		return "claude does not say which model it has changed to"
	}
	return ""
}

func (s Snapshot) hasAgent() bool {
	return s.invocation.options.has("--agent") || s.mainAgent || view(s.record.initialize).Get("agent").Str != ""
}

// Argv is the command line of the new claude. It fails rather than go on with an empty conversation.
func (r ResumePlan) Argv() ([]string, error) {
	flag := "--resume"
	if !r.config.HasTranscript(r.session) {
		if r.hasHistory {
			return nil, fmt.Errorf("the transcript of session %s cannot be found", r.session)
		}
		flag = "--session-id"
	}
	return r.invocation.withOptions(r.options.with(flag, string(r.session))).Argv, nil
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
