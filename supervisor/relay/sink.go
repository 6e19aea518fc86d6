package relay

import (
	"os"

	"golang.org/x/sys/unix"
)

// keepingUpMillis is how long a claude may take to make room and still be waited for in the writing thread.
const keepingUpMillis = 2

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
					if !awaitReady(int(fd), unix.POLLOUT, keepingUpMillis) {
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
