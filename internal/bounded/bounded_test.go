package bounded

import (
	"testing"
	"testing/synctest"
	"time"
)

func TestACallThatIsStuckIsWaitedForOnceAndNotRepeated(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group Group[string, int]
		calls, release := 0, make(chan struct{})
		stuck := func() int { calls++; <-release; return calls }

		began := time.Now()
		for range 3 {
			if _, overdue := group.Call("a", time.Second, stuck); overdue != time.Second {
				t.Fatalf("overdue by %v", overdue)
			}
		}
		if result, overdue := group.Call("b", time.Second, func() int { return 7 }); result != 7 || overdue != 0 || time.Since(began) != time.Second {
			t.Fatalf("another key got %d after %v", result, time.Since(began))
		}
		close(release)
		synctest.Wait()
		for want := 1; want <= 2; want++ {
			if result, _ := group.Call("a", time.Second, stuck); result != want {
				t.Errorf("got the result of call %d, want that of call %d", result, want)
			}
		}
	})
}

func TestAResultThatNobodyFetchedInTimeIsDropped(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var group Group[int, string]
		group.Call(1, time.Second, func() string { time.Sleep(2 * time.Second); return "old" })
		time.Sleep(time.Minute)
		if result, _ := group.Call(1, time.Second, func() string { return "new" }); result != "new" {
			t.Errorf("got %q", result)
		}
	})
}
