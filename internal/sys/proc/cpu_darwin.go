package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

// CPUTime returns the processor time of a process, or 0 if unknown.
func CPUTime(pid int) time.Duration {
	const user, system = 16, 24 // of struct rusage_info_v0, in ticks of the timebase
	record := resourceUsage(pid)
	frequency, err := unix.SysctlUint64("hw.tbfrequency")
	if err != nil || frequency == 0 || !usageFlavor.fits(record) {
		return 0
	}
	ticks := xnuOrder.Uint64(record[user:]) + xnuOrder.Uint64(record[system:])
	return time.Duration(float64(ticks) / float64(frequency) * float64(time.Second))
}
