package proc

import (
	"cmp"
	"slices"

	"golang.org/x/sys/unix"
)

// PipeID identifies the pipe or socket behind a process's descriptor. It is zero for anything else.
func PipeID(pid, fd int) uint64 {
	// proc_pidfdinfo (bsd/kern/proc_info.c) refuses a descriptor of another type.
	return cmp.Or(parsePipeID(descriptorInfo(pid, fd, pipeFlavor)), parsePipeID(descriptorInfo(pid, fd, socketFlavor)))
}

// HasSockets is a quick test of whether [Endpoints] can find anything.
func HasSockets(pid int) bool { return len(parseSocketList(descriptorList(pid))) > 0 }

// Endpoints lists the unix and TCP sockets of each process.
func Endpoints(pids []int) map[int][]Endpoint {
	endpoints := map[int][]Endpoint{}
	for _, pid := range pids {
		for _, fd := range parseSocketList(descriptorList(pid)) {
			if endpoint, open := parseEndpoint(descriptorInfo(pid, fd, socketFlavor)); open {
				endpoints[pid] = append(endpoints[pid], endpoint)
			}
		}
	}
	return endpoints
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
