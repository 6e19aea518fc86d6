package lifecycle

// RelaysTerminal reports whether a terminal run gets a pty of the leash's own. Parking needs one, and so does
// seeing unsent text. A run that cannot have one gives New a policy without ParkTerminals.
func (p Policy) RelaysTerminal() bool {
	return p.parksTerminal() || p.ParkTerminals && p.TerminalIdleTimeout > 0
}

func (p Policy) parksTerminal() bool {
	return p.ParkTerminals && p.IdleAction == IdlePark && p.IdleTimeout > 0
}

// terminalDeadline is when terminal_idle_timeout ends a run, awake or parked, if nothing happens first.
func (m *Machine) terminalDeadline() Instant {
	if m.mode != Terminal || m.work() != 0 || m.detached {
		return Never
	}
	return after(m.quietSince, m.policy.TerminalIdleTimeout)
}
