package proc

import "syscall"

// CloseOnExec keeps the descriptor that open returns from every child, on systems with no flag for that too.
func CloseOnExec(open func() (int, error)) (int, error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fd, err := open()
	if err == nil {
		syscall.CloseOnExec(fd)
	}
	return fd, err
}
