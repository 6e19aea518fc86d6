package proc

import (
	"time"

	"golang.org/x/sys/unix"
)

const tick = time.Second / StartsPerSecond

// firstBootTime differs from a later bootTime by as much as the wall clock has been stepped since.
var firstBootTime = bootTime()

func bootTime() time.Time {
	var uptime unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_BOOTTIME, &uptime)
	return time.Now().Round(0).Add(-time.Duration(uptime.Nano()))
}

// Born returns the earliest and the latest time that the wall clock can have shown when the process started.
func (id ID) Born() (earliest, latest time.Time) {
	earliest, latest = firstBootTime, bootTime()
	if latest.Before(earliest) {
		earliest, latest = latest, earliest
	}
	sinceBoot := time.Duration(id.Start) * tick
	return earliest.Add(sinceBoot), latest.Add(sinceBoot + tick)
}
