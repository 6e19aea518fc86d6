package proc

import (
	"slices"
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

// Listens reports whether a process has a socket that accepts connections, or datagrams from the network.
func Listens(pid int) bool {
	const kind, family, options, state = 176, 184, 188, 192 // soi_type, soi_family, soi_options and soi_state of struct socket_fdinfo
	const connected = 0x2                                   // SOI_S_ISCONNECTED
	return slices.ContainsFunc(parseSocketList(descriptorList(pid)), func(fd int) bool {
		record := descriptorInfo(pid, fd, socketFlavor)
		if !socketFlavor.fits(record) {
			return false
		}
		network := int32At(record, family) == unix.AF_INET || int32At(record, family) == unix.AF_INET6
		datagrams := network && int32At(record, kind) == unix.SOCK_DGRAM && xnuOrder.Uint16(record[state:])&connected == 0
		return datagrams || xnuOrder.Uint16(record[options:])&unix.SO_ACCEPTCONN != 0
	})
}
