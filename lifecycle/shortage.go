package lifecycle

import "time"

const (
	// A session parks early only after minQuiet. That doubles each time it is woken again at once.
	minQuiet = 10 * time.Second
	// obstacleRetry spaces the checkpoints of a quiet session that could not park.
	obstacleRetry = 5 * time.Minute
	// countDelay keeps the counting of awake sessions out of claude's start.
	countDelay  = time.Second
	reliefRetry = time.Second
)

// candidateAt is when the session can be taken, if it stays quiet.
func (m *Machine) candidateAt() Instant {
	if m.phase != Running && m.phase != Checkpointing || !m.parkable() || m.policy.IdleAction != IdlePark ||
		m.wire.InputClosed || m.work()&^WorkRequest != 0 {
		return Never
	}
	at := m.quietSince + max(m.quietFor, minQuiet)
	if m.refusedAt > m.quietSince {
		at = max(at, m.refusedAt+longestInterval)
	}
	if m.obstacle() != "" {
		at = max(at, m.blockedAt+obstacleRetry)
	}
	return at
}

func (m *Machine) candidate() bool { return m.phase == Parking || m.candidateAt() <= m.now }

func (m *Machine) memoryCheckDue() Instant {
	return onlyIf(!m.policy.MinFreeMemory.Off() && !m.relieving && m.retryReliefAt == 0, max(m.candidateAt(), m.nextMemoryCheck))
}

func (m *Machine) checkMemory() {
	m.nextMemoryCheck = m.nextRound()
	m.do(CheckMemory{})
}

func (e MemoryChecked) applyTo(m *Machine) {
	if _, short := m.policy.shortage(e.Pools); short && !m.relieving && !m.over() {
		m.relieve()
	}
}

func (m *Machine) reliefDue() Instant {
	switch {
	case m.relieving || m.over():
		return Never
	case m.retryReliefAt != 0:
		return m.retryReliefAt
	case m.policy.MaxAwake == 0 || m.mode == Command || !m.hasClaude():
		return Never
	case m.relievedAt < m.startedAt+countDelay:
		return m.startedAt + countDelay
	case m.relievedAt < m.candidateAt():
		return m.candidateAt()
	}
	return Never
}

func (m *Machine) relieve() {
	m.relieving, m.relievedAt, m.retryReliefAt = true, m.now, 0
	m.do(Relieve{})
}

func (e Relieved) applyTo(m *Machine) {
	if m.relieving = false; e.Busy {
		m.retryReliefAt = m.now + reliefRetry
	}
}
