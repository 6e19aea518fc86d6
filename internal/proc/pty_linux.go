package proc

import (
	"bytes"
	"strconv"

	"golang.org/x/sys/unix"
)

// Foreground returns the foreground group of a process's controlling terminal. Unlike the ioctl, it works from another session.
func Foreground(pid int) (int, error) {
	const statForeground = 8
	var buffer [640]byte
	record, err := readProc(pid, "stat", buffer[:0])
	if err != nil {
		return 0, err
	}
	fields := bytes.Fields(record[bytes.LastIndexByte(record, ')')+1:])
	if len(fields) <= statForeground-statState {
		return 0, ErrMalformed
	}
	return strconv.Atoi(string(fields[statForeground-statState]))
}

// TerminalPath opens the controlling terminal, which fd is, in a way that outlasts a change of session.
func TerminalPath(int) string { return "/dev/tty" }

// DiscardInput drops what a terminal has received and nobody has read.
func DiscardInput(fd int) { _ = unix.IoctlSetInt(fd, unix.TCFLSH, unix.TCIFLUSH) }
