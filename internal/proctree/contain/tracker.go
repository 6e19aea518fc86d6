package contain

import (
	"os"
	"sync"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/sys/proc"
)

// doubtTimeout is how long a process in the middle of an exec, or of losing its parent, keeps a snapshot unsettled.
const doubtTimeout = 250 * time.Millisecond

// system is all that a tracker asks of the kernel.
type system struct {
	// list lists the processes, at a fraction of the cost of reading them.
	list    func() ([]proc.Entry, error)
	stat    func(pid int) (proc.Info, error)
	image   func(pid int) (args []string, env proc.Env, steady bool, err error)
	lineage func(pid int) proc.Lineage
	// service names what a process inherits from its parent, and not from a client of the service manager.
	service func(pid int) string
	self    int
}

func thisSystem() system {
	return system{proc.List, proc.Stat, new(imageReader).read, proc.LineageOf, proc.ServiceOf, os.Getpid()}
}

type membership uint8

const (
	undecided membership = iota
	member
	outsider
)

// row is what is known of one process. That of an outsider is never read again.
type row struct {
	proc.Info
	lineage    proc.Lineage
	membership membership
	// hidden is true of a member that cannot be read at present.
	hidden bool
	serial uint64
	// listing is the last one that the process answered.
	listing   uint64
	firstSeen time.Time
}

// Tracker follows a family through readings of the process table, where no subreaper can hold it together.
// What counts as proof of belonging is in membership.go.
type Tracker struct {
	mu     sync.Mutex
	system system
	// Nothing older than the root can belong, and outsiders may share its group and session.
	root    proc.Info
	service string
	marked  func(proc.Info, proc.Env) bool

	rows      map[int]*row
	members   map[int]*row
	undecided []*row
	listings  uint64
	groups    map[groupID]claim
	// parents has the lineage of each member, for as long as an orphan of it may be unknown.
	parents map[uint64]bool

	// pace is nil for a tracker that reads only when it is asked.
	pace *pace
}

// groupID is a process group or a session. Its number is its leader's pid, which is not used again while anyone is in it.
type groupID struct {
	session bool
	number  int
}

func (r *row) groups() [2]groupID { return [2]groupID{{true, r.Session}, {false, r.Group}} }

// claim is the proof that a group or session is the family's.
type claim struct {
	// held is true while a member is in it.
	held bool
	// safeUntil is the latest start of a process that must be in this one, and not in a later one of its number.
	safeUntil uint64
}

// imageTimeout is how long a reading of the table waits for one process that is stuck in the kernel.
const imageTimeout = 100 * time.Millisecond

type image struct {
	args   []string
	env    proc.Env
	steady bool
	err    error
}

// imageReader is proc.Image with a deadline. A process that misses it looks like one in the middle of an exec.
type imageReader struct{ reads bounded.Group[int, image] }

func (r *imageReader) read(pid int) (args []string, env proc.Env, steady bool, err error) {
	read, _ := r.reads.Call(pid, imageTimeout, func() (read image) {
		read.args, read.env, read.steady, read.err = proc.Image(pid)
		return read
	})
	return read.args, read.env, read.steady, read.err
}
