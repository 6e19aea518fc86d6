package sysmem

import (
	"os"
	"path/filepath"
	"slices"
	"testing"

	"claude-leash/lifecycle"
)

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
		"a limit whose usage cannot be read": {files{"proc/self/cgroup": "0::/\n", "sys/fs/cgroup/memory.max": "1000\n"}, []lifecycle.Pool{machine}},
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
