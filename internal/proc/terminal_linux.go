package proc

import "golang.org/x/sys/unix"

// The ioctl requests that read and set a terminal's modes.
const (
	GetTermios = unix.TCGETS
	SetTermios = unix.TCSETS
)

// DisabledCharacter turns off one of a terminal's control characters.
const DisabledCharacter = 0
