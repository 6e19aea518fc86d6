package proc

import (
	"context"

	"golang.org/x/sys/unix"
)

// queue is a kqueue (bsd/sys/event.h). No child inherits one.
type queue int

// watching returns a new queue with one watch.
func watching(ident int, filter int16, notes uint32) (queue, error) {
	fd, err := CloseOnExec(unix.Kqueue)
	if err == nil {
		err = queue(fd).add(ident, filter, notes)
		if err != nil {
			unix.Close(fd)
		}
	}
	return queue(fd), err
}

// add watches for changes only: a descriptor that is always writable must not wake its watcher for ever.
func (q queue) add(ident int, filter int16, notes uint32) error {
	change := unix.Kevent_t{Ident: uint64(ident), Filter: filter, Flags: unix.EV_ADD | unix.EV_CLEAR, Fflags: notes}
	_, err := unix.Kevent(int(q), []unix.Kevent_t{change}, nil, nil)
	return err
}

func (q queue) next() (unix.Kevent_t, error) {
	events := make([]unix.Kevent_t, 1)
	for {
		if n, err := unix.Kevent(int(q), nil, events, nil); n > 0 || err != nil && err != unix.EINTR {
			return events[0], err
		}
	}
}

func (q queue) close() { unix.Close(int(q)) }

// AwaitExit returns once the process has ended. It need not be a child (filt_procattach in bsd/kern/kern_event.c).
func (id ID) AwaitExit() {
	if exits, err := watching(id.PID, unix.EVFILT_PROC, unix.NOTE_EXIT); err == nil {
		defer exits.close()
		if !id.Alive() {
			return
		}
		if event, err := exits.next(); err == nil && event.Fflags&unix.NOTE_EXIT != 0 {
			return
		}
	}
	id.pollExit()
}

// AwaitHangup returns true once the pipe, socket or terminal that fd writes to has lost its other end,
// and false if that cannot be watched. A half-close is no hang-up, though poll would report one.
// EV_EOF is set by filt_pipe_draincommon (bsd/kern/sys_pipe.c), filt_sowrite_common (bsd/kern/uipc_socket.c)
// and ptsd_kqops_common (bsd/kern/tty_ptmx.c).
func AwaitHangup(fd int) bool {
	room, err := watching(fd, unix.EVFILT_WRITE, 0)
	if err != nil {
		return false
	}
	defer room.close()
	for {
		if event, err := room.next(); err != nil || event.Flags&unix.EV_EOF != 0 {
			return err == nil
		}
	}
}

// WatchFile calls changed after each write to the file, until ctx ends (filt_vnode_common in bsd/vfs/vfs_vnops.c).
func WatchFile(ctx context.Context, path string, changed func()) error {
	fd, err := unix.Open(path, unix.O_EVTONLY|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return err
	}
	writes, err := watching(fd, unix.EVFILT_VNODE, unix.NOTE_WRITE|unix.NOTE_EXTEND)
	if err != nil {
		unix.Close(fd)
		return err
	}
	// Only an event ends a wait, so the queue stays open until this one has come.
	context.AfterFunc(ctx, func() {
		_ = writes.add(0, unix.EVFILT_USER, 0)
		_ = writes.add(0, unix.EVFILT_USER, unix.NOTE_TRIGGER)
	})
	go func() {
		defer unix.Close(fd)
		for ; ; changed() {
			if event, err := writes.next(); err != nil {
				return
			} else if event.Filter == unix.EVFILT_USER {
				writes.close()
				return
			}
		}
	}()
	return nil
}

// WatchForks returns a function that has forked called whenever the given process forks, or nil.
// The event does not name the child, and a watch ends with its process (filt_procevent in bsd/kern/kern_event.c).
func WatchForks(forked func()) func(pid int) {
	fd, err := CloseOnExec(unix.Kqueue)
	if err != nil {
		return nil
	}
	go func() {
		for ; ; forked() {
			if _, err := queue(fd).next(); err != nil {
				return
			}
		}
	}()
	return func(pid int) { _ = queue(fd).add(pid, unix.EVFILT_PROC, unix.NOTE_FORK|unix.NOTE_EXIT) }
}
