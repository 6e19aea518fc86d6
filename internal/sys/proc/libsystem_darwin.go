package proc

import (
	"syscall"
	"unsafe"
)

// Apple keeps libSystem stable, but not the system call numbers that syscall.Syscall would use.
// These are the functions that x/sys/unix lacks, reached the way it reaches the others: without cgo.

//go:cgo_import_dynamic leash_proc_pidinfo proc_pidinfo "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic leash_proc_pidfdinfo proc_pidfdinfo "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic leash_proc_listpids proc_listpids "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic leash_proc_pid_rusage proc_pid_rusage "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic leash_gethostuuid gethostuuid "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_sigaction sigaction "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_pthread_sigmask pthread_sigmask "/usr/lib/libSystem.B.dylib"
//go:cgo_import_dynamic libc_raise raise "/usr/lib/libSystem.B.dylib"

// The addresses of those functions, set in libsystem_darwin.s.
var libPIDInfo, libPIDFDInfo, libListPIDs, libPIDRusage, libHostUUID, libSigaction, libSigmask, libRaise uintptr

//go:linkname libCall syscall.syscall6
func libCall(function, a1, a2, a3, a4, a5, a6 uintptr) (result, _ uintptr, err syscall.Errno)

// filled cuts a buffer to the count that libproc returned, which is 0 for any failure
// (libsyscall/wrappers/libproc/libproc.c).
func filled(buffer []byte, count uintptr) []byte {
	return buffer[:min(max(int(int32(count)), 0), len(buffer))]
}

func pidInfo(pid int, kind flavor) []byte {
	buffer := make([]byte, kind.size)
	count, _, _ := libCall(libPIDInfo, uintptr(pid), kind.number, 0, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0)
	return filled(buffer, count)
}

func descriptorInfo(pid, fd int, kind flavor) []byte {
	buffer := make([]byte, kind.size)
	count, _, _ := libCall(libPIDFDInfo, uintptr(pid), uintptr(fd), kind.number, uintptr(unsafe.Pointer(&buffer[0])), uintptr(len(buffer)), 0)
	return filled(buffer, count)
}

func descriptorList(pid int) []byte {
	const listFDs = 1 // PROC_PIDLISTFDS in bsd/sys/proc_info.h
	for size := 1 << 10; ; size *= 4 {
		if list := pidInfo(pid, flavor{listFDs, size}); len(list) < size {
			return list
		}
	}
}

func childList(pid int) []byte {
	const byParent = 6 // PROC_PPID_ONLY in bsd/sys/proc_info.h
	for size := 1 << 10; ; size *= 4 {
		buffer := make([]byte, size)
		count, _, _ := libCall(libListPIDs, byParent, uintptr(pid), uintptr(unsafe.Pointer(&buffer[0])), uintptr(size), 0, 0)
		if list := filled(buffer, count); len(list) < size {
			return list
		}
	}
}

func resourceUsage(pid int) []byte {
	buffer := make([]byte, usageFlavor.size)
	if _, _, err := libCall(libPIDRusage, uintptr(pid), usageFlavor.number, uintptr(unsafe.Pointer(&buffer[0])), 0, 0, 0); err != 0 {
		return nil
	}
	return buffer
}

// hostUUID is all zero where a sandbox withholds it (gethostuuid in bsd/kern/sys_generic.c).
func hostUUID() (uuid [16]byte) {
	timeout := syscall.Timespec{Sec: 1}
	_, _, _ = libCall(libHostUUID, uintptr(unsafe.Pointer(&uuid)), uintptr(unsafe.Pointer(&timeout)), 0, 0, 0, 0)
	return uuid
}
