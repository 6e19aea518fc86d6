package stream

import (
	"bytes"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/sys/unix"
)

const (
	// drainLimit is how much of a dying claude's output is kept for a host that does not read.
	drainLimit = 16 << 20
	// lastBytes is more than any pipe holds. A spared process may go on writing for ever.
	lastBytes = 1 << 20
)

// source pumps claude's output into the host's spool.
type source struct {
	file *os.File
	// take adds a chunk to the spool.
	take   func(chunk []byte)
	toHost *spool

	reading  sync.Mutex
	draining atomic.Bool
}

func (s *source) pump() {
	buffer := make([]byte, chunkSize)
	for {
		tolerated := 0
		s.reading.Lock()
		n, err := s.file.Read(buffer)
		chunk := buffer[:n]
		if s.draining.Load() {
			chunk, tolerated = bytes.Clone(chunk), drainLimit
		}
		s.take(chunk)
		s.reading.Unlock()
		if s.toHost.flush(tolerated); err != nil {
			return
		}
	}
}

// drain keeps reading even while the host does not, so that claude can finish its shutdown.
func (s *source) drain() {
	if s.draining.CompareAndSwap(false, true) {
		go s.pump()
	}
}

// close takes what has been written so far, without waiting for an EOF that may never come.
func (s *source) close() {
	_ = s.file.SetReadDeadline(time.Now())
	s.reading.Lock()
	defer s.reading.Unlock()
	defer s.file.Close()
	raw, err := s.file.SyscallConn()
	if err != nil {
		return
	}
	_ = raw.Control(func(fd uintptr) {
		for total := 0; total < lastBytes; {
			buffer := make([]byte, 4<<10)
			n, _ := unix.Read(int(fd), buffer)
			if n <= 0 {
				return
			}
			s.take(buffer[:n])
			total += n
		}
	})
}
