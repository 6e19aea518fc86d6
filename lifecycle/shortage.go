package lifecycle

import (
	"cmp"
	"slices"
	"time"
)

const (
	// A session parks early only after minQuiet. That doubles each time it is woken again at once.
	minQuiet = 10 * time.Second
	// obstacleRetry spaces the checkpoints of a quiet session that could not park.
	obstacleRetry = 5 * time.Minute
	// countDelay keeps the counting of awake sessions out of claude's start.
	countDelay  = time.Second
	reliefRetry = time.Second
)

// ParkCause is why a session parks.
type ParkCause string

const (
	CauseIdle     ParkCause = "idle"
	CauseVerb     ParkCause = "park"
	CauseStopIdle ParkCause = "stop-idle"
	CauseShortage ParkCause = "shortage"
	CauseMaxAwake ParkCause = "max-awake"
)

func (c ParkCause) automatic() bool { return c == CauseShortage || c == CauseMaxAwake }

// Demand is a cause to park, with the figures behind it. It is part of the log and of the control protocol.
type Demand struct {
	Cause     ParkCause `json:"cause,omitempty"`
	Available uint64    `json:"available_bytes,omitempty"`
	Floor     uint64    `json:"floor_bytes,omitempty"`
	Cgroup    bool      `json:"cgroup,omitempty"`
	Awake     int       `json:"awake,omitempty"`
	MaxAwake  int       `json:"max_awake,omitempty"`
}

// Demand says whether one more session is to park early. The zero Demand is none.
func (p Policy) Demand(pools []Pool, awake int) Demand {
	if shortage, short := p.shortage(pools); short {
		return Demand{Cause: CauseShortage, Available: shortage.Available, Floor: shortage.floor, Cgroup: shortage.Cgroup}
	}
	if p.MaxAwake > 0 && awake > p.MaxAwake {
		return Demand{Cause: CauseMaxAwake, Awake: awake, MaxAwake: p.MaxAwake}
	}
	return Demand{}
}

// Peer is a leashed run of the same config folder. The zero Peer is one that does not answer.
type Peer struct {
	Mode  Mode
	State State
	Idle  time.Duration
	// Candidate is true if it would park early now, and Parking if it has already begun to park.
	Candidate, Parking bool
}

// ParkOrder counts the awake sessions, and lists the indices of those that can give way, the longest quiet first.
// One that is already parking comes before them all, so that no other parks for the memory that it is about to free.
func ParkOrder(peers []Peer) (order []int, awake int) {
	for i, peer := range peers {
		if peer.Mode == Command || peer.State == "" || peer.State == StateParked || peer.State == StateEnding {
			continue
		}
		if awake++; peer.Candidate || peer.Parking {
			order = append(order, i)
		}
	}
	rank := func(i int) time.Duration {
		if peers[i].Parking {
			return Never
		}
		return peers[i].Idle
	}
	slices.SortStableFunc(order, func(a, b int) int { return cmp.Compare(rank(b), rank(a)) })
	return order, awake
}

type (
	// CheckMemory is answered by MemoryChecked.
	CheckMemory struct{}
	// MemoryChecked carries the pools that this run draws on.
	MemoryChecked struct{ Pools []Pool }
	// Relieve parks the config folder's sessions in ParkOrder while there is a Demand, and is answered by Relieved.
	Relieve struct{}
	// Relieved is Busy if another leash was doing the same, so that nothing was done.
	Relieved struct{ Busy bool }
)

func (CheckMemory) action() {}
func (Relieve) action()     {}

// early is the state of parking before the timeout.
//
// Only a session that could park itself watches the memory, so a shortage that parking cannot cure
// makes nobody ask the others again and again. Awake sessions are counted only when the answer can
// have changed: when one starts or wakes, and when one becomes a candidate.
type early struct {
	request parkRequest
	// quietFor is zero until a quick wake has raised it above minQuiet.
	quietFor  time.Duration
	parkedFor ParkCause

	refusedAt, blockedAt Instant
	blockedBy            string

	nextMemoryCheck, relievedAt, retryReliefAt Instant
	relieving                                  bool
}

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

// noteWake lengthens the quiet that it takes to park a session early, if the last early park was in vain.
func (m *Machine) noteWake() {
	if m.parkedFor.automatic() && m.now-m.phaseSince < quickWake {
		m.quietFor = min(2*max(m.quietFor, minQuiet), longestBackoff)
	} else {
		m.quietFor = 0
	}
}

func (m *Machine) memoryCheckDue() Instant {
	if m.policy.MinFreeMemory.Off() || m.relieving || m.retryReliefAt != 0 {
		return Never
	}
	return max(m.candidateAt(), m.nextMemoryCheck)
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
