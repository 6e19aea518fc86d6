package contain

import (
	"os"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/sys/proc"
)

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
