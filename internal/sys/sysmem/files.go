package sysmem

import (
	"bytes"
	"math"
	"path"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"claude-leash/lifecycle"
)

// hierarchy is where one version of cgroups keeps its memory figures.
type hierarchy struct {
	mount, usage string
	limits       []string
	// reclaimable are lines of memory.stat. Shared memory and tmpfs are in none of them.
	reclaimable []string
}

var (
	cgroupV1 = hierarchy{
		mount: "/sys/fs/cgroup/memory", usage: "memory.usage_in_bytes", limits: []string{"memory.limit_in_bytes"},
		reclaimable: []string{"total_inactive_file ", "total_active_file "},
	}
	cgroupV2 = hierarchy{
		mount: "/sys/fs/cgroup", usage: "memory.current", limits: []string{"memory.max", "memory.high"},
		reclaimable: []string{"inactive_file ", "active_file ", "slab_reclaimable "},
	}
)

// reader reads each file into one buffer, because a quiet leash does this all day and should make no garbage.
type reader struct {
	root   string
	buffer [8192]byte
}

var (
	sharedReader reader
	readerMutex  sync.Mutex
)

func poolsBelow(root string) []lifecycle.Pool {
	readerMutex.Lock()
	defer readerMutex.Unlock()
	r := &sharedReader
	r.root = root
	var pools []lifecycle.Pool
	ceiling := uint64(math.MaxInt64 / 2)
	if machine, found := r.machine(); found {
		pools, ceiling = append(pools, machine), machine.Total
	}
	h, group := r.ownCgroup()
	// The limit may be on any ancestor. A container often sees only its own cgroup, as the root.
	for ; group != ""; group = path.Dir(group) {
		if pool, limited := r.cgroup(h, h.mount+group+"/", ceiling); limited {
			pools = append(pools, pool)
		}
		if group == "/" {
			break
		}
	}
	return pools
}

func (r *reader) machine() (lifecycle.Pool, bool) {
	meminfo := r.read("/proc/meminfo")
	total, hasTotal := field(meminfo, "MemTotal:")
	available, hasAvailable := field(meminfo, "MemAvailable:")
	if !hasAvailable {
		// WSL1 and some sandboxes have no such line.
		available, hasAvailable = field(meminfo, "MemFree:")
		available += sum(meminfo, "Buffers:", "Cached:")
	}
	pool := lifecycle.Pool{Total: total << 10}
	pool.Available = min(available<<10+r.reclaimableZFS(pool.Total), pool.Total)
	return pool, hasTotal && hasAvailable && total > 0
}

// reclaimableZFS is the part of ZFS's cache that it gives back under pressure. MemAvailable counts none of it.
func (r *reader) reclaimableZFS(total uint64) uint64 {
	arcstats := r.read("/proc/spl/kstat/zfs/arcstats")
	// An LXC container sees its own limit in meminfo, and the host's cache, which cannot make room in that limit.
	if arcStat(arcstats, "memory_all_bytes ") > total+total/100 {
		return 0
	}
	size := arcStat(arcstats, "size ")
	return size - min(arcStat(arcstats, "c_min "), size)
}

// arcStat reads a row of arcstats, which has a name, a type and a value.
func arcStat(arcstats []byte, label string) uint64 {
	for line := range bytes.Lines(arcstats) {
		if bytes.HasPrefix(line, []byte(label)) {
			value, _ := field(line[bytes.LastIndexByte(line, ' '):], "")
			return value
		}
	}
	return 0
}

// ownCgroup prefers version 1, because a system that mounts both gives the memory controller to that.
func (r *reader) ownCgroup() (h hierarchy, group string) {
	for line := range bytes.Lines(r.read("/proc/self/cgroup")) {
		_, rest, _ := bytes.Cut(bytes.TrimSpace(line), []byte(":"))
		controllers, place, _ := bytes.Cut(rest, []byte(":"))
		switch {
		case !bytes.HasPrefix(place, []byte("/")) || bytes.HasPrefix(place, []byte("/..")):
			// It lies outside what this cgroup namespace shows.
		case len(controllers) == 0:
			h, group = cgroupV2, string(place)
		case slices.Contains(strings.Split(string(controllers), ","), "memory"):
			return cgroupV1, string(place)
		}
	}
	return h, group
}

// cgroup reads a limit below ceiling. A higher one is never reached, and is how version 1 says "none".
func (r *reader) cgroup(h hierarchy, folder string, ceiling uint64) (lifecycle.Pool, bool) {
	limit := ceiling
	for _, name := range h.limits {
		if value, set := field(r.read(folder+name), ""); set {
			limit = min(limit, value)
		}
	}
	if limit == ceiling {
		return lifecycle.Pool{}, false
	}
	used, found := field(r.read(folder+h.usage), "")
	used -= min(used, sum(r.read(folder+"memory.stat"), h.reclaimable...))
	return lifecycle.Pool{Total: limit, Available: limit - min(used, limit), Cgroup: true}, found
}

// read returns the start of a file, which is valid until the next read.
func (r *reader) read(name string) []byte {
	fd, err := syscall.Open(r.root+name, syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return nil
	}
	defer syscall.Close(fd)
	// A file of /proc can come one page at a time.
	for size := 0; ; {
		n, _ := syscall.Read(fd, r.buffer[size:])
		if n <= 0 {
			return r.buffer[:size]
		}
		size += n
	}
}

// field returns the number on the first line that starts with label.
func field(content []byte, label string) (uint64, bool) {
	for line := range bytes.Lines(content) {
		if rest, found := bytes.CutPrefix(line, []byte(label)); found {
			digits, _, _ := bytes.Cut(bytes.TrimSpace(rest), []byte(" "))
			value, err := strconv.ParseUint(string(digits), 10, 64)
			return value, err == nil
		}
	}
	return 0, false
}

func sum(content []byte, labels ...string) (total uint64) {
	for _, label := range labels {
		if value, found := field(content, label); found {
			total += value
		}
	}
	return total
}
