package claude

import "slices"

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
