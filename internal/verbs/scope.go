package verbs

import (
	"os"

	"claude-leash/internal/claude"
	"claude-leash/internal/config"
	"claude-leash/internal/inventory"
	"claude-leash/internal/proc"
)

// loadScope is for the verbs that look at processes. They are needed most when something is wrong, so a bad setting only warns.
func loadScope() (inventory.Scope, error) {
	settings, mistakes := config.LoadLeniently()
	for _, mistake := range mistakes {
		complain(mistake.Error() + "; going on without it")
	}
	for _, warning := range settings.Warnings {
		complain(warning)
	}
	_, err := proc.Self()
	return inventory.Scope{Config: claude.UserConfigFolderOf(os.Environ()), Policy: settings.Policy}, err
}
