package lifecycle

// Activity tells those who watch the process tree when there may be something to see.
type Activity struct {
	// Busy is true while claude may start a command, or drop an MCP server, without notice.
	Busy bool
	// Ending is true during a teardown, which has the tree to itself.
	Ending bool
	// stamp changes whenever the session does something.
	stamp uint64
}

// Activity describes the run as of the last Step.
func (m *Machine) Activity() Activity {
	work := m.work()
	// A command's registry entry is read too rarely to tell when its turn begins.
	busy := m.mode == Command || work.has(WorkTask|WorkProcess|WorkUnseen|WorkTyping) || work.has(WorkTurn|WorkBusy) && !work.has(WorkQuestion)
	return Activity{
		Busy:   m.hasClaude() && busy,
		Ending: m.phase == Parking || m.over(),
		stamp:  m.wire.Stirs + m.wire.Spoken + uint64(m.observed.Stamp),
	}
}
