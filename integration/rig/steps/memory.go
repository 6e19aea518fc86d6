package steps

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"claude-leash/integration/rig"
)

const Megabyte = 1 << 20

// Parks lists the log's records of parks, oldest first.
func Parks(box *rig.Sandbox) (records []rig.Message) {
	log, _ := os.ReadFile(box.LogPath()) // it may not be there yet
	for line := range strings.Lines(string(log)) {
		if record := rig.Message(line); record.Get("state").Str == "parking" && record.Get("cause").Exists() {
			records = append(records, record)
		}
	}
	return records
}

// AwaitQuietFor waits until a session has been quiet for that many seconds.
func AwaitQuietFor(t *testing.T, box *rig.Sandbox, host *rig.Host, seconds float64) {
	t.Helper()
	rig.Eventually(t, fmt.Sprint(seconds, " s of quiet"), func() bool {
		// Each ps reads every session, which is too much for a tight loop.
		time.Sleep(250 * time.Millisecond)
		return Listed(t, box, host.Process, "ps").Get("idle_seconds").Float() > seconds
	})
}

// WantParksOf demands that exactly these sessions have been parked, in this order, and that no run has ended.
func WantParksOf(t *testing.T, box *rig.Sandbox, sessions ...string) {
	t.Helper()
	var got []string
	for _, record := range Parks(box) {
		got = append(got, record.Get("session").Str)
	}
	if !slices.Equal(got, sessions) || len(box.Log("end")) > 0 {
		t.Fatalf("want parks of %q and no end, got %q and %+v", sessions, got, box.Log("end"))
	}
}
