package sysmem

import "claude-leash/lifecycle"

// pressureCritical is NOTE_MEMORYSTATUS_PRESSURE_CRITICAL, the red of Activity Monitor.
// The level below it, "warn", comes with about 45% of the memory still available.
const pressureCritical = 4

// xnuPool reads the figures of macOS. It builds everywhere, so that it can be tested anywhere.
func xnuPool(total uint64, percentFree, pressure uint32) lifecycle.Pool {
	return lifecycle.Pool{Total: total, Available: total / 100 * uint64(percentFree), Pressure: pressure >= pressureCritical}
}
