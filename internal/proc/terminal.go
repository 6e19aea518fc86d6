package proc

import (
	"os"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
)

// OpenPty returns a master that does not block. The library's own does, so nothing could interrupt a read of it.
func OpenPty() (master int, slave *os.File, err error) {
	blocking, slave, err := pty.Open()
	if err != nil {
		return 0, nil, err
	}
	defer blocking.Close()
	if master, err = unix.FcntlInt(blocking.Fd(), unix.F_DUPFD_CLOEXEC, 0); err == nil {
		err = unix.SetNonblock(master, true)
	}
	return master, slave, err
}

// OpenTerminal opens a terminal as a file of its own, whose blocking mode nobody else shares.
func OpenTerminal(path string, flags int) (*os.File, int, error) {
	fd, err := unix.Open(path, flags|unix.O_RDWR|unix.O_NOCTTY|unix.O_CLOEXEC, 0)
	return os.NewFile(uintptr(fd), path), fd, err
}

// HasUnread reports whether a terminal has input waiting. It also makes the kernel finish with what has been written to the master.
func HasUnread(terminal int) bool {
	ready, _ := unix.Poll([]unix.PollFd{{Fd: int32(terminal), Events: unix.POLLIN}}, 0)
	return ready != 0
}
