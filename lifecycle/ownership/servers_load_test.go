package ownership

import (
	"testing"
	"time"
)

func TestAServerIsBusyByWhatItDoesAfterItsStart(t *testing.T) {
	const ms = time.Millisecond
	type reading struct {
		// activity is the session's, just before the reading.
		activity bool
		age, cpu time.Duration
		want     Load
	}
	for name, readings := range map[string][]reading{
		"a cheap start needs one reading": {{false, 100 * ms, 10 * ms, Resting}},
		"npx starts, and rests":           {{false, 2000 * ms, 1500 * ms, Starting}, {false, 2100 * ms, 1500 * ms, Starting}, {false, 3000 * ms, 1510 * ms, Resting}},
		"a long download is set aside":    {{false, 7000 * ms, 100 * ms, Starting}, {false, 14000 * ms, 100 * ms, Resting}, {false, 28000 * ms, 9000 * ms, Starting}, {false, 35000 * ms, 9000 * ms, Resting}, {false, 300000 * ms, 9900 * ms, Resting}},
		"it never rests":                  {{false, 2000 * ms, 200 * ms, Starting}, {false, 11000 * ms, 1100 * ms, Starting}, {false, 12000 * ms, 1200 * ms, Busy}, {false, 12010 * ms, 1200 * ms, Busy}},
		"it works now and then":           {{false, 35000 * ms, 0, Resting}, {false, 300000 * ms, 3000 * ms, Busy}, {false, 302000 * ms, 3000 * ms, Busy}, {false, 400000 * ms, 3000 * ms, Resting}},
		"what it did in a turn is aside":  {{false, 35000 * ms, 0, Resting}, {true, 60000 * ms, 9000 * ms, Starting}, {false, 67000 * ms, 9000 * ms, Resting}},
		"an old rest excuses no work":     {{false, 35000 * ms, 0, Resting}, {true, time.Hour, 0, Resting}, {false, time.Hour + time.Minute, 1000 * ms, Busy}},
	} {
		var meter LoadMeter
		born := time.Unix(1000, 0)
		for i, r := range readings {
			if r.activity {
				meter.NoteActivity()
			}
			if got := meter.Read(born.Add(r.age), []ServerUsage{{Born: born, CPU: r.cpu}})[0]; got != r.want {
				t.Errorf("%s: reading %d gives %d, want %d", name, i, got, r.want)
			}
		}
	}
}
