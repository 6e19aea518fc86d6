package process

import (
	"bytes"
	"encoding/binary"
	"os/exec"
	"strconv"
	"time"

	"golang.org/x/sys/unix"
)

// Values of p_stat, from XNU's bsd/sys/proc.h.
const (
	stateStopped = 4
	stateZombie  = 5
)

func describe(entry *unix.KinfoProc) (Info, bool) {
	started := time.Unix(entry.Proc.P_starttime.Unix())
	return Info{
		Process: Process{PID: int(entry.Proc.P_pid), Start: uint64(started.UnixMicro())},
		Parent:  int(entry.Eproc.Ppid),
		Group:   int(entry.Eproc.Pgid),
		Stopped: entry.Proc.P_stat == stateStopped,
	}, entry.Proc.P_stat != stateZombie
}

// Find returns the live process that has this pid.
func Find(pid int) (Info, bool) {
	entry, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return Info{}, false
	}
	return describe(entry)
}

// All lists every live process.
func All() ([]Info, error) {
	entries, err := unix.SysctlKinfoProcSlice("kern.proc.all")
	var all []Info
	for i := range entries {
		if info, ok := describe(&entries[i]); ok {
			all = append(all, info)
		}
	}
	return all, err
}

// argsAndEnviron decodes kern.procargs2: argc, the program's path, padding, then the strings.
func (p Process) argsAndEnviron() (args, environ []string) {
	data, err := unix.SysctlRaw("kern.procargs2", p.PID)
	if err != nil || len(data) < 4 {
		return nil, nil
	}
	_, afterPath, _ := bytes.Cut(data[4:], []byte{0})
	words := splitAtNUL(bytes.Trim(afterPath, "\x00"))
	count := min(int(binary.NativeEndian.Uint32(data)), len(words))
	return words[:count], words[count:]
}

// Args returns the command line.
func (p Process) Args() []string {
	args, _ := p.argsAndEnviron()
	return args
}

// Environ returns the environment that the process started with. macOS hides that of its own programs.
func (p Process) Environ() []string {
	_, environ := p.argsAndEnviron()
	return environ
}

// Resident returns the resident memory in bytes, or 0 for a dead process.
func (p Process) Resident() int {
	out, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(p.PID)).Output()
	kilobytes, _ := strconv.Atoi(string(bytes.TrimSpace(out)))
	return kilobytes << 10
}

// RegistryStart is the start time as claude's registry spells it.
func (p Process) RegistryStart() string {
	return time.UnixMicro(int64(p.Start)).UTC().Format(time.ANSIC)
}

// RegistryDomain is empty: macOS has no PID namespaces.
func RegistryDomain() string { return "" }
