package lifecycle

// Pool is memory that can run short: the machine's, or what the limit of a cgroup allows.
type Pool struct {
	// Available includes the cache that the kernel can reclaim.
	Total, Available uint64
	Cgroup           bool
	// Pressure is true while the system itself reports a shortage, as macOS does.
	Pressure bool
}

// shortage is a pool with its floor, which is MinFreeMemory in bytes of that pool.
type shortage struct {
	Pool
	floor uint64
}

// shortage returns the pool that is furthest below the floor, if any is below it.
func (p Policy) shortage(pools []Pool) (worst shortage, short bool) {
	for _, pool := range pools {
		this := shortage{pool, p.MinFreeMemory.Of(pool.Total)}
		if !p.MinFreeMemory.Off() && (this.missing() > 0 || pool.Pressure) && (!short || this.missing() > worst.missing()) {
			worst, short = this, true
		}
	}
	return worst, short
}

func (s shortage) missing() uint64 { return s.floor - min(s.Available, s.floor) }
