package sysmem

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"claude-leash/lifecycle"
)

// The total, c_min and the largest cache size below are the published figures of one 32 GB machine.
const (
	zfsTotal     = 33534132224
	zfsMinimum   = 1047941632
	zfsMeminfo   = "MemTotal: 32748176 kB\nMemAvailable: 1048576 kB\n"
	arcstatsPath = "proc/spl/kstat/zfs/arcstats"
)

// arcstats is as long as the kernel's file, which has the total beyond its first page.
func arcstats(size uint64) string {
	row := func(name string, value uint64) string { return fmt.Sprintf("%-32s4    %d\n", name, value) }
	others := strings.Repeat(row("l2_hdr_size", 12345), 55)
	return "name                            type data\n" + others + row("c_min", zfsMinimum) + row("size", size) + others + row("memory_all_bytes", zfsTotal)
}

func TestPoolsAreReadFromMeminfoAndCgroups(t *testing.T) {
	const meminfo = "MemTotal:  8000 kB\nMemFree:  100 kB\nMemAvailable:  5000 kB\nBuffers: 10 kB\nCached: 20 kB\n"
	machine := lifecycle.Pool{Total: 8000 << 10, Available: 5000 << 10}
	limit := func(total, available uint64) lifecycle.Pool {
		return lifecycle.Pool{Total: total, Available: available, Cgroup: true}
	}
	type files = map[string]string
	for name, test := range map[string]struct {
		files files
		want  []lifecycle.Pool
	}{
		"no cgroup":       {nil, []lifecycle.Pool{machine}},
		"empty meminfo":   {files{"proc/meminfo": ""}, nil},
		"no MemAvailable": {files{"proc/meminfo": "MemTotal: 8000 kB\nMemFree: 100 kB\nSwapCached: 7 kB\nCached: 20 kB\n"}, []lifecycle.Pool{{Total: 8000 << 10, Available: 120 << 10}}},
		"v2, where cache is available and tmpfs is not": {files{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "1000\n", "sys/fs/cgroup/a/b/memory.current": "990\n",
			"sys/fs/cgroup/a/b/memory.stat": "anon 300\nfile 650\nshmem 150\ninactive_file 400\nactive_file 100\nslab_reclaimable 40\n",
		}, []lifecycle.Pool{machine, limit(1000, 550)}},
		"v2, over memory.high of an ancestor": {files{
			"proc/self/cgroup": "0::/a/b\n", "sys/fs/cgroup/a/b/memory.max": "max\n", "sys/fs/cgroup/a/b/memory.current": "5\n",
			"sys/fs/cgroup/a/memory.max": "2000\n", "sys/fs/cgroup/a/memory.high": "900\n", "sys/fs/cgroup/a/memory.current": "950\n",
		}, []lifecycle.Pool{machine, limit(900, 0)}},
		"v2, outside the namespace": {files{
			"proc/self/cgroup": "0::/../other\n", "sys/fs/cgroup/memory.max": "1000\n", "sys/fs/cgroup/memory.current": "990\n",
		}, []lifecycle.Pool{machine}},
		"v1 beside v2, in a container": {files{
			"proc/self/cgroup":                           "0::/x\n5:cpu,memory:/docker/abc\n1:name=systemd:/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "1000\n", "sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n",
			"sys/fs/cgroup/memory/memory.stat": "inactive_file 1\ntotal_inactive_file 200\ntotal_active_file 50\n",
		}, []lifecycle.Pool{machine, limit(1000, 350)}},
		"v1 without a limit": {files{
			"proc/self/cgroup":                           "5:memory:/\n",
			"sys/fs/cgroup/memory/memory.limit_in_bytes": "9223372036854771712\n", "sys/fs/cgroup/memory/memory.usage_in_bytes": "900\n",
		}, []lifecycle.Pool{machine}},
		"ZFS, whose cache is available above c_min": {
			files{"proc/meminfo": zfsMeminfo, arcstatsPath: arcstats(16791717984)}, []lifecycle.Pool{{Total: zfsTotal, Available: 1<<30 + 16791717984 - zfsMinimum}},
		},
		"ZFS, below c_min": {
			files{"proc/meminfo": zfsMeminfo, arcstatsPath: arcstats(1 << 20)}, []lifecycle.Pool{{Total: zfsTotal, Available: 1 << 30}},
		},
		"ZFS, which makes no room in a cgroup": {files{
			"proc/meminfo": zfsMeminfo, arcstatsPath: arcstats(zfsMinimum + 5),
			"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000\n", "sys/fs/cgroup/memory.current": "990\n",
		}, []lifecycle.Pool{{Total: zfsTotal, Available: 1<<30 + 5}, limit(1000, 10)}},
		"ZFS on the host of an LXC container": {files{arcstatsPath: arcstats(16791717984)}, []lifecycle.Pool{machine}},
		"a limit whose usage cannot be read":  {files{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000\n"}, []lifecycle.Pool{machine}},
	} {
		root := t.TempDir()
		for _, set := range []files{{"proc/meminfo": meminfo}, test.files} {
			for path, content := range set {
				path = filepath.Join(root, path)
				_ = os.MkdirAll(filepath.Dir(path), 0o700)
				if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
					t.Fatal(err)
				}
			}
		}
		if got := poolsBelow(root); !slices.Equal(got, test.want) {
			t.Errorf("%s: got %+v, want %+v", name, got, test.want)
		}
	}
}

func TestTheRealSystemCanBeRead(t *testing.T) {
	if pools := systemPools(); len(pools) == 0 || pools[0].Cgroup || pools[0].Total == 0 || pools[0].Available > pools[0].Total {
		t.Errorf("got %+v", pools)
	}
}

func BenchmarkPools(b *testing.B) {
	b.ReportAllocs()
	for b.Loop() {
		systemPools()
	}
}
