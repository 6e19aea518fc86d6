package relay

import "golang.org/x/sys/unix"

const chunkSize = 64 << 10

const forEver = -1

func awaitReady(fd int, events int16, millis int) (ready bool) {
	n, _ := unix.Poll([]unix.PollFd{{Fd: int32(fd), Events: events}}, millis)
	return n > 0
}

// The host's descriptors are shared with other processes, so their blocking mode is left as it is.

// readHost returns nothing at the end of the input.
func readHost(buffer []byte) []byte {
	for {
		n, err := unix.Read(unix.Stdin, buffer)
		switch err {
		case unix.EAGAIN:
			awaitReady(unix.Stdin, unix.POLLIN, forEver)
		case unix.EINTR:
		default:
			return buffer[:max(n, 0)]
		}
	}
}

// hostSpool writes to stdout. What cannot be written is dropped, so that claude can still finish.
func hostSpool(readerGone func()) *spool {
	gone := false
	return newSpool(func(data []byte) {
		for len(data) > 0 && !gone {
			n, err := unix.Write(unix.Stdout, data)
			switch err {
			case nil:
				data = data[n:]
			case unix.EAGAIN:
				awaitReady(unix.Stdout, unix.POLLOUT, forEver)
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
