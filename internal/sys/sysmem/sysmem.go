// Package sysmem reads how much memory there is, and how much of it is available.
package sysmem

import (
	"os"

	"claude-leash/lifecycle"
)

// RootVariable names a folder that stands for "/", with Linux's files below it, so that no test needs a real shortage.
const RootVariable = "LEASH_TEST_SYSTEM_ROOT"

// Pools lists the machine's memory, and then each cgroup limit that applies to this process.
// What cannot be read is left out.
func Pools() []lifecycle.Pool {
	if root := os.Getenv(RootVariable); root != "" {
		return poolsBelow(root)
	}
	return systemPools()
}

// Total is the machine's memory, or the lowest cgroup limit. It is zero if neither can be read.
func Total() (total uint64) {
	for _, pool := range Pools() {
		if total == 0 || pool.Total < total {
			total = pool.Total
		}
	}
	return total
}
