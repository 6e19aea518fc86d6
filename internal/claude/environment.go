package claude

// KeepVariable, set to 1, spares the process that has it.
const KeepVariable = "CLAUDE_LEASH_KEEP"

// What claude puts in the environment of the processes that it starts.
const (
	StartedByVariable = "CLAUDECODE"
	SessionVariable   = "CLAUDE_CODE_SESSION_ID"
	ProjectVariable   = "CLAUDE_PROJECT_DIR"
	// PIDVariable is for hooks and the Bash tool, and only in newer versions.
	PIDVariable = "CLAUDE_PID"
)

// TriedVariable tells a leash that is started again, through a copy or a wrapper script, which programs led back to it.
const TriedVariable = "CLAUDE_LEASH_TRIED"

// The first two arguments of the leash's second process. The flag is what tells it its role, because an emulator
// under binfmt replaces the name.
const (
	GuardianName = "claude-leash-guardian"
	GuardianFlag = "--claude-leash-guardian"
)
