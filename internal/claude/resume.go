package claude

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Plan is a Planner.
func (s Snapshot) Plan(around Surroundings) (ResumePlan, error) {
	plan, obstacle := newPlan(s.invocation, s.record.history, around)
	o := s.applySettings(plan.options)
	if s.listed {
		o = s.grants.applyArguments(o)
	}
	o, overBudget := s.record.budget.apply(s.record.permissions.applyMode(o), s.record.prompted)
	plan.snapshot, plan.options = s, o
	if s.invocation.inEnv && len(encode(o.words())) > maxVariableSize {
		obstacle = "its arguments would not fit in " + argsVariable
	}
	if obstacle = cmp.Or(s.record.obstacle, s.obstacle(), obstacle, overBudget); obstacle != "" {
		return ResumePlan{}, errors.New(obstacle)
	}
	return plan, nil
}

func (s Snapshot) applySettings(o options) options {
	return o.replacing("--model", s.record.model != "", s.record.model).
		replacing("--model", s.record.askModel, s.model).
		replacing("--effort", s.record.askEffort, s.effort).
		replacing("--advisor", s.record.askAdvisor, s.advisor).
		// The command has saved its choice, which the flag would override.
		replacing("--autocompact", s.record.autocompactSet, "")
}

func (s Snapshot) obstacle() string {
	switch {
	case s.invocation.options.hasPrompt():
		return "a prompt among the arguments would be sent again"
	case s.hasAgent() && s.record.hasHistory && !s.record.skipsInitialPrompt():
		return "it has a main agent, and a claude before 2.1.358 would run that agent's initial prompt again"
	case s.record.unprompted && (s.startHooks || view(s.record.initialize).Get("hooks.SessionStart").Exists()):
		return "its first turn began without a prompt, and a SessionStart hook could begin it again"
	case s.sessionHooks || s.record.goal:
		return "it has hooks that a skill, an agent or a goal added, which a new claude would lack"
	case s.record.mcpSwitched && slices.ContainsFunc(s.record.replays, func(one replayedRequest) bool { return strings.HasPrefix(one.key, "mcp_toggle") }):
		return "both the host and /mcp have switched MCP servers on or off, and a replay could undo the later choice"
	case s.record.askThinking && !s.thinks:
		return "/config has switched thinking off, which no argument can pass on"
	case s.record.askModel && s.model == "":
		return "claude does not say which model it has changed to"
	}
	return ""
}

func (s Snapshot) hasAgent() bool {
	return s.invocation.options.has("--agent") || s.mainAgent || view(s.record.initialize).Get("agent").Str != ""
}

// Restore gives a new claude the state that no argument carries, checks its permissions, and calls done.
func (c *Conversation) Restore(r ResumePlan, done func(error)) {
	s := r.snapshot
	var queue []injectedRequest
	for _, body := range s.restoringRequests() {
		check := mustSucceed(view(body))
		queue = append(queue, injectedRequest{body, func(reply message) error {
			c.commands.withheld(reply.at("response.commands"))
			return check(reply)
		}})
	}
	c.record.budget = budget{earlier: s.record.budget.spent()}
	if r.options.has(budgetFlag) {
		queue = append(queue, injectedRequest{encode(request("get_usage")), func(reply message) error {
			c.record.budget.noteStart(reply.at("response"))
			return nil
		}})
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
		if c.injector.muted = err != nil; err == nil {
			c.injector.forHost = c.commands.catchUp(r.session)
		}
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
	if s.record.askFast && len(s.fastMode) > 0 {
		added["fastMode"] = s.fastMode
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
	if !s.record.renamed && !s.invocation.options.has("--initialize-fields") {
		return s.record.initialize
	}
	members := view(s.record.initialize).object()
	if s.record.renamed {
		delete(members, "title")
	}
	s.grants.applyFields(s.invocation.options, members)
	return encode(members)
}

// Planner works out a plan, or says in plain words what stands in its way. It reads files.
type Planner func(Surroundings) (ResumePlan, error)

// Forecast finds the obstacles that are known without asking claude. Its plan is not for use.
func (c *Conversation) Forecast() Planner {
	invocation, history, known := c.invocation, c.record.history, c.record.obstacle
	return func(around Surroundings) (_ ResumePlan, err error) {
		if _, obstacle := newPlan(invocation, history, around); known != "" || obstacle != "" {
			err = errors.New(cmp.Or(known, obstacle))
		}
		return ResumePlan{}, err
	}
}
