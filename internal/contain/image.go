package contain

import (
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/proc"
)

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
