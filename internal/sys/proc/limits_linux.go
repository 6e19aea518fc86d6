package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// Limits says in plain sentences what this system cannot prove or catch. It is empty on most.
func Limits() []string {
	var limits []string
	if !hasSubreaper() {
		limits = append(limits, "The leash cannot be a subreaper here: "+trackerLimit)
	}
	if fd := (ID{PID: os.Getpid()}).open(); fd >= 0 {
		unix.Close(fd)
	} else {
		limits = append(limits, "There is no pidfd_open here: an editor's exit is noticed up to 3 seconds late if another process keeps its sockets open.")
	}
	if !hasChildrenFile() {
		limits = append(limits, "There is no /proc/PID/task/TID/children here: a teardown reads the whole process table, and can miss a process that keeps forking and exiting.")
	}
	if mounts, _ := os.ReadFile("/proc/self/mounts"); hidesProcesses(string(mounts)) {
		limits = append(limits, "/proc is mounted with hidepid: a process that it hides, such as one that runs setuid or forbids tracing, is neither listed nor ended.")
	}
	return limits
}

func hasSubreaper() bool {
	// Asking for the flag without giving it a place fails with EFAULT only where the flag exists.
	return subreaper.allowed() && unix.Prctl(unix.PR_GET_CHILD_SUBREAPER, 0, 0, 0, 0) == unix.EFAULT
}

// Childless reports whether this process has no children. It reaps none.
func Childless() bool {
	const anyChange = unix.WEXITED | unix.WNOHANG | unix.WNOWAIT | unix.WALL
	if err := unix.Waitid(unix.P_ALL, 0, &unix.Siginfo{}, anyChange, nil); err == nil || err == unix.ECHILD {
		return err != nil
	}
	pids, err := new(ChildLookup).Of(os.Getpid())
	return err == nil && len(pids) == 0
}

// BecomeSubreaper makes this process the parent of every orphan below it, and reports whether that worked.
func BecomeSubreaper() bool {
	return subreaper.allowed() && unix.Prctl(unix.PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == nil
}
