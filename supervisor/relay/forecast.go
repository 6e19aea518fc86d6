package relay

import "claude-leash/internal/claude"

// Forecast is what the wire has shown of the session's chances to park.
func (s *Stream) Forecast() claude.Forecast {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.talk.Forecast()
}
