package sysmem

import "testing"

func TestOnlyCriticalPressureIsAShortageOnMacOS(t *testing.T) {
	const total = 16 << 30
	for name, test := range map[string]struct {
		percentFree, level uint32
		short              bool
	}{
		"level unknown": {80, 0, false},
		"normal":        {80, 1, false},
		"warn":          {45, 2, false},
		"critical":      {20, 4, true},
	} {
		pool := xnuPool(total, test.percentFree, test.level)
		if percent := (pool.Available + total/200) * 100 / total; pool.Pressure != test.short || percent != uint64(test.percentFree) {
			t.Errorf("%s: got %+v", name, pool)
		}
	}
}
