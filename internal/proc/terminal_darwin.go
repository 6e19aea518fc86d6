package proc

import "golang.org/x/sys/unix"

// The ioctl requests that read and set a terminal's modes (bsd/sys/ttycom.h).
const (
	GetTermios = unix.TIOCGETA
	SetTermios = unix.TIOCSETA
)

// DisabledCharacter turns off one of a terminal's control characters (_POSIX_VDISABLE in bsd/sys/_types/_posix_vdisable.h).
const DisabledCharacter = 0xff
