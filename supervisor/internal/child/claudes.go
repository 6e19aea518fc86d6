package child

import "claude-leash/internal/proc"

// Claudes are the running claude and the wrapper script around it. Either can be zero.
func (c *Child) Claudes() [2]proc.ID {
	if !c.running {
		return [2]proc.ID{}
	}
	return [2]proc.ID{c.leader.ID, c.registered.ID}
}
