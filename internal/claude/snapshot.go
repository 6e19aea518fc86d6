package claude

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

// Restricted reports whether the host, resuming the session by itself, would get a more permissive one.
func (s Snapshot) Restricted() bool {
	return s.record.permissions.mode == modePlan || s.record.permissions.limited || s.sessionHooks
}
