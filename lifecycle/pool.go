package lifecycle

// Pool is memory that can run short: the machine's, or what the limit of a cgroup allows.
type Pool struct {
	// Available includes the cache that the kernel can reclaim.
	Total, Available uint64
	Cgroup           bool
	// Pressure is true while the system itself reports a shortage, as macOS does.
	Pressure bool
}

// Shortage says how short memory is. The zero Shortage is none.
type Shortage struct {
	Pool
	// Floor is MinFreeMemory, in bytes of this pool.
	Floor uint64
}

// Shortage returns the pool that is furthest below the floor, if any is below it.
func (p Policy) Shortage(pools []Pool) (worst Shortage, short bool) {
	for _, pool := range pools {
		this := Shortage{pool, p.MinFreeMemory.Of(pool.Total)}
		if !p.MinFreeMemory.Off() && (this.missing() > 0 || pool.Pressure) && (!short || this.missing() > worst.missing()) {
			worst, short = this, true
		}
	}
	return worst, short
}

func (s Shortage) missing() uint64 { return s.Floor - min(s.Available, s.Floor) }
