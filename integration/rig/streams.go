package rig

import (
	"errors"
	"os"
	"sync"
	"syscall"
)

// connect makes one standard stream. The host's end does not block; the child's does, as under node.
func connect(t T, pipe, childReads bool) (host, child *os.File) {
	t.Helper()
	var fds [2]int
	var err error
	syscall.ForkLock.RLock()
	if pipe {
		err = syscall.Pipe(fds[:])
	} else {
		fds, err = syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)
	}
	if err == nil {
		syscall.CloseOnExec(fds[0])
		syscall.CloseOnExec(fds[1])
	}
	syscall.ForkLock.RUnlock()
	Check(t, err)
	hostFD, childFD := fds[0], fds[1]
	if childReads {
		hostFD, childFD = childFD, hostFD
	}
	Check(t, syscall.SetNonblock(hostFD, true))
	return os.NewFile(uintptr(hostFD), "host's end"), os.NewFile(uintptr(childFD), "child's end")
}

// A recorder keeps all that arrives on a stream.
type recorder struct {
	file    *os.File
	conn    syscall.RawConn
	arrived func() // called for data and for EOF

	mu     sync.Mutex
	data   []byte
	ended  bool
	paused bool
	chunk  [64 << 10]byte
}

func record(t T, file *os.File, arrived func()) *recorder {
	t.Helper()
	conn, err := file.SyscallConn()
	Check(t, err)
	r := &recorder{file: file, conn: conn, arrived: arrived}
	go r.follow()
	return r
}

func (r *recorder) follow() { _ = r.conn.Read(r.drain) } // fails once the test closes the stream

// drain reads all that is there now, and reports whether to stop following.
func (r *recorder) drain(fd uintptr) (stop bool) {
	for {
		stop, err := r.readOnce(int(fd))
		if stop || errors.Is(err, syscall.EAGAIN) {
			return stop
		}
	}
}

func (r *recorder) readOnce(fd int) (stop bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.paused || r.ended {
		return true, nil
	}
	n, err := syscall.Read(fd, r.chunk[:])
	if errors.Is(err, syscall.EAGAIN) || errors.Is(err, syscall.EINTR) {
		return false, err
	}
	r.data, r.ended = append(r.data, r.chunk[:max(n, 0)]...), n <= 0
	r.arrived()
	return r.ended, err
}

// snapshot returns all that was written before the call, without waiting for an
// EOF that a surviving process may put off for ever.
func (r *recorder) snapshot() (data []byte, ended bool) {
	_ = r.conn.Control(func(fd uintptr) { r.drain(fd) })
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.data, r.ended
}

func (r *recorder) pause(paused bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.paused && !paused {
		go r.follow()
	}
	r.paused = paused
}
