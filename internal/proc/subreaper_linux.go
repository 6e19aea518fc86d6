package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// Childless asks without reaping, and without reading the table.
func Childless() bool {
	const anyNews = unix.WEXITED | unix.WNOHANG | unix.WNOWAIT | unix.WALL
	if err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, anyNews, nil); err == nil || err == unix.ECHILD {
		return err != nil
	}
	pids, err := new(ChildLookup).Of(os.Getpid())
	return err == nil && len(pids) == 0
}

func BecomeSubreaper() bool {
	return subreaper.allowed() && unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}
