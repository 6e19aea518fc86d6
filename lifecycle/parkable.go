package lifecycle

// parkable reports whether a run of this kind can park at all.
func (m *Machine) parkable() bool {
	return m.mode.HasWire() || m.mode == Terminal && m.policy.parksTerminal()
}

// mustNotStop is true of a session whose host would resume it more permissive, or whose detached process would end with it.
func (m *Machine) mustNotStop() bool {
	return m.mode.HasWire() && m.checkpoint.Restricted || m.detached
}

// stopsOnRequest is true where a request has found the session quiet, and is to end it.
func (m *Machine) stopsOnRequest() bool { return m.request.OrStop && !m.mustNotStop() }

// obstacle is why the session cannot park, as far as that is known without another checkpoint.
func (m *Machine) obstacle() string {
	switch {
	case m.mode == Command:
		return "a one-off command does not park"
	case !m.parkable():
		return "parking is off for this terminal; see park_terminals"
	case m.wire.InputClosed:
		return "its input is closed, so nothing could wake it"
	case m.blockedAt == 0 || m.blockedAt < m.quietSince:
		return ""
	}
	return m.blockedBy
}

// noteObstacle keeps what a checkpoint found, until the session next does something.
func (m *Machine) noteObstacle(why string) { m.blockedAt, m.blockedBy = m.now, why }

func (m *Machine) parks() bool {
	return m.checkpoint.Restorable && (m.policy.IdleAction == IdlePark || m.checkpoint.Restricted || m.detached || m.request.open())
}

// exitsWhenIdle is never true of a restricted session: its host would resume it without the limits.
func (m *Machine) exitsWhenIdle() bool {
	return !m.checkpoint.Restricted && !m.detached && !m.request.open() && (m.policy.IdleAction == IdleExit || m.mode == Editor)
}
