package tui

import (
	"cmp"
	"time"

	"claude-leash/lifecycle"
)

// Session is what the terminal shows of a session.
type Session struct {
	UI       UI
	Keys     KeyLog
	Bindings *BindingsFile
}

// Obstacle reads keybindings.json. A nil Session has no obstacle.
func (s *Session) Obstacle(answeredAt time.Time) lifecycle.Obstacle {
	if s == nil {
		return lifecycle.Obstacle{}
	}
	bindings, unreadable := s.Bindings.read()
	return cmp.Or(
		unreadable,
		s.Keys.Obstacle(bindings, answeredAt),
		lifecycle.Unreported.About("its permission mode on the screen").When(s.UI.PermissionMode == ""),
	)
}
