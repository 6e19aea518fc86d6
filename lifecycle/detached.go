package lifecycle

// A process that the Bash tool detached does not need claude. The session parks around it, and it ends with the run.
// So while one lives, the run never exits for inactivity.

// detachedProbeDue is Never while the run has a timeout to wait for, since that brings a reading of its own.
func (m *Machine) detachedProbeDue() Instant {
	return onlyIf(m.detachedWork() != 0 || m.detached && m.phase == Parked, m.nextDetachedProbe)
}

// noteDetached takes a reading of the process tree.
func (m *Machine) noteDetached(found bool) {
	ended := m.detached && !found
	if m.detached = found; ended && m.phase == Parked && m.parkedFor == CauseIdle && !m.parks() {
		m.end(Idle)
	}
}

// parkTearDown ends claude and its tree, except what the Bash tool detached.
func (m *Machine) parkTearDown() TearDown {
	tearDown := m.policy.TearDown(m.mode, Idle, Status{})
	tearDown.KeepLeftovers = true
	return tearDown
}
