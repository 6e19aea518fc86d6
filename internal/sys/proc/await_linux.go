package proc

import (
	"context"
	"os"

	"golang.org/x/sys/unix"
)

func awaitEvent(fd int, events int16) int16 {
	watched := []unix.PollFd{{Fd: int32(fd), Events: events}}
	for {
		if _, err := unix.Poll(watched, -1); err != unix.EINTR {
			return watched[0].Revents
		}
	}
}

// AwaitExit returns once the process has ended. It need not be a child.
func (id ID) AwaitExit() {
	if fd := id.open(); fd >= 0 {
		defer unix.Close(fd)
		if id.Alive() && awaitEvent(fd, unix.POLLIN)&unix.POLLIN != 0 {
			return
		}
	}
	id.pollExit()
}

// AwaitHangup returns true once the pipe, socket or terminal that fd writes to has lost its other end,
// and false if that cannot be watched. A half-close is no hang-up.
func AwaitHangup(fd int) bool {
	return awaitEvent(fd, 0)&(unix.POLLHUP|unix.POLLERR) != 0
}

// WatchFile calls changed after each write to the file, until ctx ends.
func WatchFile(ctx context.Context, path string, changed func()) error {
	fd, err := unix.InotifyInit1(unix.IN_CLOEXEC | unix.IN_NONBLOCK)
	if err != nil {
		return err
	}
	events := os.NewFile(uintptr(fd), "inotify")
	if _, err := unix.InotifyAddWatch(fd, path, unix.IN_CLOSE_WRITE); err != nil {
		events.Close()
		return err
	}
	context.AfterFunc(ctx, func() { events.Close() })
	go func() {
		for buffer := make([]byte, 512); ; changed() {
			if _, err := events.Read(buffer); err != nil {
				return
			}
		}
	}()
	return nil
}

// WatchForks returns nil: Linux tells only root about forks.
func WatchForks(func()) func(pid int) { return nil }
