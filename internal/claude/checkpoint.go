package claude

import (
	"slices"
)

// Snapshot is a session's state, as the wire has shown it and as claude reports it.
type Snapshot struct {
	invocation Invocation
	record     record

	// listed is false for a claude too old to list its rules.
	listed bool
	grants grants
	// sessionHooks is true if a skill, an agent or a goal has added hooks, which no argument brings back.
	sessionHooks           bool
	model, effort, advisor string
	ultracode              bool
	// startHooks is false only if claude has listed no SessionStart hook.
	startHooks bool
	// fastMode is the flag setting in which /fast keeps its choice, as JSON.
	fastMode []byte
	thinks   bool
	// mainAgent is true if the settings name an agent for the main thread.
	mainAgent bool
}

// Checkpoint asks claude for what the wire does not show, and calls done with the result. It does not
// begin while a request of the host's is open, for that could take effect after claude has answered.
func (c *Conversation) Checkpoint(done func(Snapshot)) (begun bool) {
	if c.requests.count() > 0 {
		return false
	}
	snapshot := Snapshot{invocation: c.invocation, startHooks: true}
	var ruleObstacle string
	var hooksListed bool
	ask := func(subtype string, read func(answer message)) injectedRequest {
		return injectedRequest{encode(request(subtype)), func(reply message) error {
			if succeeded(reply) {
				read(reply.at("response"))
			}
			return nil
		}}
	}
	queue := []injectedRequest{
		ask("list_permission_rules", func(answer message) {
			if snapshot.listed = answer.Get("state.rules").IsArray(); snapshot.listed {
				var limited bool
				snapshot.grants, limited, ruleObstacle = c.record.permissions.read(answer.at("state"))
				c.record.permissions.limited = c.record.permissions.limited || limited
			}
		}),
		ask("get_hooks_listing", func(answer message) {
			// The host's callbacks and claude's own hooks are not in the list.
			hooksListed = true
			snapshot.startHooks = answer.Get(`hooks.#(event=="SessionStart")`).Exists()
			snapshot.sessionHooks = slices.ContainsFunc(answer.items("hooks"), func(hook message) bool {
				return hook.Get("source").Str == "sessionHook"
			})
		}),
		ask("get_settings", func(answer message) {
			applied := answer.at("applied")
			snapshot.model, snapshot.effort, snapshot.advisor = applied.id("model"), applied.id("effort"), applied.id("advisor")
			snapshot.ultracode = applied.Get("ultracodeRequested").Bool()
			snapshot.mainAgent = answer.Get("effective.agent").Str != ""
			snapshot.fastMode = answer.at(`sources.#(source=="flagSettings").settings.fastMode`).raw()
			snapshot.thinks = answer.Get("effective.alwaysThinkingEnabled").Raw != "false"
		}),
	}
	if c.invocation.options.has(budgetFlag) {
		queue = append(queue, ask("get_usage", c.record.budget.noteUsage))
	}
	c.injector.begin(queue, func(error) {
		snapshot.record = c.record
		snapshot.record.block(ruleObstacle)
		// Without the lists only the wire speaks, and it does not show what a skill or a command hook does.
		// An editor run loses nothing more by parking than by the exit that is its other choice.
		unseen := c.record.ranCode && !c.editor
		if !snapshot.listed && c.record.permissions.updated || unseen && !(snapshot.listed && hooksListed) {
			snapshot.record.block("it may have rules or hooks that this claude cannot list")
		}
		done(snapshot)
	})
	return true
}

// Restricted reports whether the host, resuming the session by itself, would get a more permissive one.
func (s Snapshot) Restricted() bool {
	return s.record.permissions.mode == modePlan || s.record.permissions.limited || s.sessionHooks
}
