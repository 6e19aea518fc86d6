package proc

import (
	"encoding/binary"
	"os"
	"strconv"
	"strings"
	"syscall"

	"golang.org/x/sys/unix"
)

// Piped reports whether a process's descriptor is a pipe or a socket.
func Piped(pid, fd int) bool {
	target, _ := os.Readlink(descriptorPath(pid, fd))
	return strings.HasPrefix(target, "pipe:[") || strings.HasPrefix(target, "socket:[")
}

func descriptorPath(pid, fd int) string { return procPath(pid, "fd/"+strconv.Itoa(fd)) }

// FileOf returns the path of the file behind a process's descriptor, or "".
func FileOf(pid, fd int) string {
	target, _ := os.Readlink(descriptorPath(pid, fd))
	if !strings.HasPrefix(target, "/") {
		return ""
	}
	return strings.TrimSuffix(target, " (deleted)")
}

// Disconnected is true only on proof that a process's descriptor is a unix socket whose peer is closed.
func Disconnected(pid, fd int) bool {
	link := descriptorPath(pid, fd)
	target, _ := os.Readlink(link)
	return strings.HasPrefix(target, "socket:[") && socketHasNoPeer(link)
}

// PeerUser returns the user at the other end of a unix socket.
func PeerUser(fd int) (int, error) {
	peer, err := unix.GetsockoptUcred(fd, unix.SOL_SOCKET, unix.SO_PEERCRED)
	if err != nil {
		return 0, err
	}
	return int(peer.Uid), nil
}

// OutputOf looks for proof that nobody can read a process's stdout.
func OutputOf(pid int) Output {
	link := procPath(pid, "fd/1")
	target, _ := os.Readlink(link)
	switch {
	case strings.HasPrefix(target, "/dev/pts/") && strings.HasSuffix(target, " (deleted)"):
		return OutputTerminalGone
	case strings.HasPrefix(target, "pipe:[") && pipeHasNoReader(link),
		strings.HasPrefix(target, "socket:[") && socketHasNoPeer(link):
		return OutputNoReader
	}
	return OutputUnproven
}

// pipeHasNoReader opens a second writing end, and so sees readers of every user and namespace.
func pipeHasNoReader(link string) bool {
	fd, err := unix.Open(link, unix.O_WRONLY|unix.O_NONBLOCK|unix.O_CLOEXEC|unix.O_NOCTTY, 0)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	watched := []unix.PollFd{{Fd: int32(fd)}}
	_, err = unix.Poll(watched, 0)
	return err == nil && watched[0].Revents&unix.POLLERR != 0
}

// From linux/unix_diag.h.
const (
	diagShowPeer      = 4
	diagPeerAttribute = 2
	diagMessageSize   = 16
	diagShutdown      = 6
	shutdownBothWays  = 3
)

type diagRequest struct {
	Header           unix.NlMsghdr
	Family, Protocol uint8
	_                uint16
	States           uint32
	Inode            uint32
	Show             uint32
	Cookie           [2]uint32
}

// socketHasNoPeer asks the kernel's sock_diag, which tells a closed peer from a half-closed one.
func socketHasNoPeer(link string) bool {
	var stat unix.Stat_t
	if unix.Stat(link, &stat) != nil {
		return false
	}
	fd, err := unix.Socket(unix.AF_NETLINK, unix.SOCK_RAW|unix.SOCK_CLOEXEC, unix.NETLINK_SOCK_DIAG)
	if err != nil {
		return false
	}
	defer unix.Close(fd)
	const all = ^uint32(0)
	request := diagRequest{Family: unix.AF_UNIX, States: all, Inode: uint32(stat.Ino), Show: diagShowPeer, Cookie: [2]uint32{all, all}}
	request.Header = unix.NlMsghdr{Len: uint32(binary.Size(request)), Type: unix.SOCK_DIAG_BY_FAMILY, Flags: unix.NLM_F_REQUEST}
	packet, _ := binary.Append(nil, binary.NativeEndian, request)
	if unix.Sendto(fd, packet, 0, &unix.SockaddrNetlink{Family: unix.AF_NETLINK}) != nil {
		return false
	}
	reply := make([]byte, 512)
	n, _, err := unix.Recvfrom(fd, reply, unix.MSG_DONTWAIT)
	if err != nil {
		return false
	}
	messages, _ := syscall.ParseNetlinkMessage(reply[:n])
	if len(messages) != 1 || messages[0].Header.Type != unix.SOCK_DIAG_BY_FAMILY || len(messages[0].Data) < diagMessageSize {
		return false
	}
	return peerClosed(messages[0].Data[diagMessageSize:])
}

// peerClosed needs both signs: a peer that has not been accepted yet has no inode either.
func peerClosed(attributes []byte) bool {
	var noPeer, shutDown bool
	for len(attributes) >= 8 {
		size, kind := int(binary.NativeEndian.Uint16(attributes)), binary.NativeEndian.Uint16(attributes[2:])
		switch kind {
		case diagPeerAttribute:
			noPeer = binary.NativeEndian.Uint32(attributes[4:]) == 0
		case diagShutdown:
			shutDown = attributes[4] == shutdownBothWays
		}
		attributes = attributes[min(max(size+3, 4)&^3, len(attributes)):]
	}
	return noPeer && shutDown
}

// SendWithoutWaiting makes one send on a blocking socket fail when there is no room.
const SendWithoutWaiting = unix.MSG_DONTWAIT
