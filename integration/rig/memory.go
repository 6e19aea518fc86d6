package rig

import (
	"fmt"
	"os"
)

// Memory is the machine's memory, in bytes, as the leash is to see it.
type Memory struct{ Total, Available uint64 }

// SystemFile returns the file that stands for one of the system's, such as /proc/meminfo, in this sandbox.
// While there are none, the leash sees no shortage, whatever the machine of the test is doing.
func (s *Sandbox) SystemFile(path string) string { return s.Path("system", path) }

// SetSystemFile replaces such a file in one step.
func (s *Sandbox) SetSystemFile(path, content string) {
	s.t.Helper()
	s.WriteFile(s.SystemFile(path+".new"), content, 0o644)
	Check(s.t, os.Rename(s.SystemFile(path+".new"), s.SystemFile(path)))
}

// SetMemory sets what every leash of the sandbox reads from now on.
func (s *Sandbox) SetMemory(memory Memory) {
	s.t.Helper()
	s.SetSystemFile("/proc/meminfo", fmt.Sprintf("MemTotal: %d kB\nMemAvailable: %d kB\n", memory.Total>>10, memory.Available>>10))
}

// UseRealMemory makes later runs read the machine's own figures.
func (s *Sandbox) UseRealMemory() { delete(s.Env, systemRootVar) }

const systemRootVar = "LEASH_TEST_SYSTEM_ROOT"
