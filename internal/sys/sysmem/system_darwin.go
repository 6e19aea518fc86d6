package sysmem

import (
	"golang.org/x/sys/unix"

	"claude-leash/lifecycle"
)

func systemPools() []lifecycle.Pool {
	total, err := unix.SysctlUint64("hw.memsize")
	if err != nil {
		return nil
	}
	// This is the percentage that memory_pressure(1) prints as free.
	percent, err := unix.SysctlUint32("kern.memorystatus_level")
	if err != nil {
		return nil
	}
	pressure, _ := unix.SysctlUint32("kern.memorystatus_vm_pressure_level")
	return []lifecycle.Pool{xnuPool(total, percent, pressure)}
}
