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
}

// Survey asks claude for what the wire does not show, and calls done with the result.
func (c *Conversation) Survey(done func(Snapshot)) {
	snapshot := Snapshot{invocation: c.invocation}
	var ruleObstacle string
	ask := func(subtype string, read func(answer message)) errand {
		return errand{encode(request(subtype)), func(reply message) error {
			read(reply.at("response"))
			return nil
		}}
	}
	c.errands.begin([]errand{
		ask("list_permission_rules", func(answer message) {
			if snapshot.listed = answer.Get("state.rules").IsArray(); snapshot.listed {
				var limited bool
				snapshot.grants, limited, ruleObstacle = c.record.permissions.read(answer.at("state"))
				c.record.permissions.limited = c.record.permissions.limited || limited
			}
		}),
		ask("get_hooks_listing", func(answer message) {
			snapshot.sessionHooks = slices.ContainsFunc(answer.items("hooks"), func(hook message) bool {
				return hook.Get("source").Str == "sessionHook" && hook.kind() != "callback" && hook.kind() != "function"
			})
		}),
		ask("get_settings", func(answer message) {
			applied := answer.at("applied")
			snapshot.model, snapshot.effort, snapshot.advisor = applied.id("model"), applied.id("effort"), applied.id("advisor")
			snapshot.ultracode = applied.Get("ultracodeRequested").Bool()
		}),
	}, func(error) {
		snapshot.record = c.record
		snapshot.record.block(ruleObstacle)
		// Without a list, only the wire speaks for the rules, and it does not show what a command hook does.
		// An editor run loses nothing more by parking than by the exit that is its other choice.
		if !snapshot.listed && (c.record.permissions.updated || c.record.usedTools && !c.editor) {
			snapshot.record.block("rules that this claude cannot list")
		}
		done(snapshot)
	})
}

// Restricted reports whether the host, resuming the session by itself, would get a more permissive one.
func (s Snapshot) Restricted() bool {
	return s.record.permissions.mode == modePlan || s.record.permissions.limited || s.sessionHooks
}
