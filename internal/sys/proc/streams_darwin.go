package proc

import (
	"slices"

	"golang.org/x/sys/unix"
)

// Piped reports whether a process's descriptor is a pipe or a socket.
func Piped(pid, fd int) bool {
	// proc_pidfdinfo (bsd/kern/proc_info.c) refuses a descriptor of another type.
	return len(descriptorInfo(pid, fd, pipeFlavor)) > 0 || len(descriptorInfo(pid, fd, socketFlavor)) > 0
}

// FileOf returns the path of the file behind a process's descriptor, or "".
func FileOf(pid, fd int) string { return parseFilePath(descriptorInfo(pid, fd, fileFlavor)) }

// SocketOf describes the unix socket behind a process's descriptor.
func SocketOf(pid, fd int) Socket { return parseSocket(descriptorInfo(pid, fd, socketFlavor)) }

// HoldsSocket reports whether a process has the socket with this [Socket.ID] open.
func HoldsSocket(pid int, id uint64) bool {
	return slices.ContainsFunc(parseSocketList(descriptorList(pid)), func(fd int) bool { return SocketOf(pid, fd).ID == id })
}

// PeerUser returns the user at the other end of a unix socket (uipc_ctloutput in bsd/kern/uipc_usrreq.c).
func PeerUser(fd int) (int, error) {
	peer, err := unix.GetsockoptXucred(fd, unix.SOL_LOCAL, unix.LOCAL_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}

// OutputOf looks for proof that nobody can read a process's stdout. There is none for a terminal,
// whose device stays until both of its sides are closed (ptmx_free_ioctl in bsd/kern/tty_ptmx.c).
func OutputOf(pid int) Output {
	if pipePeerClosed(descriptorInfo(pid, unix.Stdout, pipeFlavor)) || SocketOf(pid, unix.Stdout).PeerClosed {
		return OutputNoReader
	}
	return OutputUnproven
}

// SendWithoutWaiting makes one send on a blocking socket fail when there is no room. That takes
// MSG_NBIO of bsd/sys/socket_private.h (sosendcheck in bsd/kern/uipc_socket.c).
const SendWithoutWaiting = unix.MSG_DONTWAIT | 0x20000
