package proc

import (
	"errors"
	"slices"
	"syscall"
)

// IsShortage reports whether err is a lack of descriptors, processes or memory, which may pass.
func IsShortage(err error) bool {
	errno, _ := errors.AsType[syscall.Errno](err)
	return slices.Contains([]syscall.Errno{syscall.EMFILE, syscall.ENFILE, syscall.EAGAIN, syscall.ENOMEM}, errno)
}
