package shortage

import (
	"path/filepath"
	"testing"
)

func TestALockIsTakenFromAHolderOnlyIfItShowsNoProgress(t *testing.T) {
	path := filepath.Join(t.TempDir(), "lock")
	var holder, other lock
	if !holder.tryAcquire(path) || other.tryAcquire(path) {
		t.Fatal("want exactly the first to hold the lock")
	}
	defer holder.release()
	afterTheLease := func() bool {
		other.seenAt = other.seenAt.Add(-lease - 1)
		// The first try only removes the stuck holder's file.
		other.tryAcquire(path)
		return other.tryAcquire(path)
	}
	if holder.renew(); afterTheLease() {
		t.Fatal("the lock was taken from a holder that had renewed it")
	}
	if !afterTheLease() {
		t.Fatal("a stuck holder keeps the lock")
	}
	if other.release(); !other.tryAcquire(path) {
		t.Fatal("a released lock is still held")
	}
	other.release()
}
