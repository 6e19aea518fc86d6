package process

import (
	"bytes"
	"fmt"
	"os"
	"strconv"
	"strings"
	"syscall"
)

// Fields of /proc/PID/stat, counted from the one after the command's name.
const (
	statState    = 0
	statParent   = 1
	statGroup    = 2
	statThreads  = 17
	statStart    = 19
	statResident = 21
)

func read(pid int, name string) []byte {
	data, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // a dead process has nothing to say
	return data
}

// stat goes past package os, because every sandbox reads the whole table, and often.
func stat(pid int) (fields []string, ok bool) {
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil, false
	}
	defer syscall.Close(fd)
	var buffer [512]byte
	n, _ := syscall.Read(fd, buffer[:])
	data := buffer[:max(n, 0)]
	fields = strings.Fields(string(data[bytes.LastIndexByte(data, ')')+1:]))
	return fields, len(fields) > statResident
}

// Find returns the live process that has this pid.
func Find(pid int) (Info, bool) {
	fields, ok := stat(pid)
	if !ok {
		return Info{}, false
	}
	state := fields[statState]
	// The first thread turns zombie while the others may still hold the process's files.
	if state == "X" || state == "Z" && fields[statThreads] == "1" {
		return Info{}, false
	}
	info := Info{Process: Process{PID: pid}, Stopped: state == "T"}
	info.Start, _ = strconv.ParseUint(fields[statStart], 10, 64)
	info.Parent, _ = strconv.Atoi(fields[statParent])
	info.Group, _ = strconv.Atoi(fields[statGroup])
	return info, true
}

// All lists every live process.
func All() ([]Info, error) {
	entries, err := os.ReadDir("/proc")
	var all []Info
	for _, entry := range entries {
		if pid, err := strconv.Atoi(entry.Name()); err == nil {
			if info, ok := Find(pid); ok {
				all = append(all, info)
			}
		}
	}
	return all, err
}

// Args returns the command line.
func (p Process) Args() []string { return splitAtNUL(read(p.PID, "cmdline")) }

// Environ returns the environment that the process started with.
func (p Process) Environ() []string { return splitAtNUL(read(p.PID, "environ")) }

// Resident returns the resident memory in bytes, or 0 for a dead process.
func (p Process) Resident() int {
	fields, ok := stat(p.PID)
	if !ok {
		return 0
	}
	pages, _ := strconv.Atoi(fields[statResident])
	return pages * os.Getpagesize()
}

// RegistryStart is the start time as claude's registry spells it.
func (p Process) RegistryStart() string { return strconv.FormatUint(p.Start, 10) }

// RegistryDomain names this machine and PID namespace as claude's registry does.
func RegistryDomain() string {
	machine, _ := os.ReadFile("/etc/machine-id") // containers often have none
	namespace, _ := os.Readlink("/proc/self/ns/pid")
	return fmt.Sprintf("linux:%s:%s", bytes.TrimSpace(machine), namespace)
}
