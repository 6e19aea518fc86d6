package stream

import (
	"os"
	"time"

	"claude-leash/internal/sys/proc"

	"golang.org/x/sys/unix"
)

// endpoint is the host's pair of descriptors. They are shared with other processes, so their blocking mode is left as it is.
type endpoint struct{ in, out int }

var stdio = endpoint{unix.Stdin, unix.Stdout}

// read returns nothing at the end of the input.
func (h endpoint) read(buffer []byte) []byte {
	for {
		n, err := unix.Read(h.in, buffer)
		switch err {
		case unix.EAGAIN:
			proc.AwaitReady(h.in, unix.POLLIN, proc.NoTimeout)
		case unix.EINTR:
		default:
			return buffer[:max(n, 0)]
		}
	}
}

// spool writes to the host. What cannot be written is dropped, so that claude can still finish.
func (h endpoint) spool(readerGone func()) *spool {
	gone := false
	return newSpool(func(data []byte) {
		for len(data) > 0 && !gone {
			n, err := unix.Write(h.out, data)
			switch err {
			case nil:
				data = data[n:]
			case unix.EAGAIN:
				proc.AwaitReady(h.out, unix.POLLOUT, proc.NoTimeout)
			case unix.EINTR:
			case unix.EPIPE, unix.ECONNRESET:
				gone = true
				readerGone()
			default:
				return
			}
		}
	})
}

// keepingUp is how long a claude may take to make room and still be waited for in the writing thread.
const keepingUp = 2 * time.Millisecond

// claudeSpool writes to claude's stdin. Waiting in the thread is four times as fast as the runtime's
// poller, but only a wait in the poller ends when the file is closed, so a slow claude gets that.
func claudeSpool(stdin *os.File) *spool {
	raw, _ := stdin.SyscallConn()
	return newSpool(func(data []byte) {
		if data == nil {
			stdin.Close()
			return
		}
		_ = raw.Write(func(fd uintptr) (done bool) {
			for len(data) > 0 {
				switch n, err := unix.Write(int(fd), data); err {
				case nil:
					data = data[n:]
				case unix.EAGAIN:
					if !proc.AwaitReady(int(fd), unix.POLLOUT, keepingUp) {
						return false
					}
				case unix.EINTR:
				default:
					// A claude that has closed its input would not have got these bytes without the leash either.
					return true
				}
			}
			return true
		})
	})
}
