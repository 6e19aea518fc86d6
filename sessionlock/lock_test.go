package sessionlock

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/state"
	"claude-leash/internal/sys/proc"
)

const session claude.SessionID = "0f8c2a9e-1b3d-4c5e-8f70-a1b2c3d4e5f6"

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newFolder(t *testing.T) state.Folder {
	folder := state.In(claude.ConfigFolder(t.TempDir()))
	check(t, folder.Create())
	return folder
}

// startProcess returns a process that lives until it is killed, or the test is over.
func startProcess(t *testing.T) (id proc.ID, kill func()) {
	cmd := exec.Command("sleep", "1000")
	check(t, cmd.Start())
	kill = sync.OnceFunc(func() { _, _ = cmd.Process.Kill(), cmd.Wait() })
	t.Cleanup(kill)
	info, err := proc.Stat(cmd.Process.Pid)
	check(t, err)
	return info.ID, kill
}

func holdLock(t *testing.T, folder state.Folder, holder control.Address) *Lock {
	t.Helper()
	lock, err := tryLock(lockPath(folder, session))
	check(t, err)
	check(t, lock.writeHolder(holder))
	t.Cleanup(lock.Release)
	return lock
}

func isHeld(folder state.Folder, id claude.SessionID) bool {
	lock, err := tryLock(lockPath(folder, id))
	lock.Release()
	return errors.Is(err, errHeld)
}

// Each release unlinks the file, so a contender may have locked one that is no longer there.
func TestTwoNeverHoldALockAtOnce(t *testing.T) {
	path := lockPath(newFolder(t), session)
	var holders, turns atomic.Int32
	var contenders sync.WaitGroup
	for range 8 {
		contenders.Go(func() {
			for turns.Load() < 2000 && !t.Failed() {
				lock, err := tryLock(path)
				if err != nil {
					if !errors.Is(err, errHeld) {
						t.Error(err)
					}
					continue
				}
				if turns.Add(1); holders.Add(1) > 1 || !lock.valid() {
					t.Error("a lock was granted beside another, or on a file that is gone")
				}
				holders.Add(-1)
				lock.Release()
			}
		})
	}
	contenders.Wait()
}

func TestLetterCaseMakesNoOtherSession(t *testing.T) {
	folder := newFolder(t)
	holdLock(t, folder, control.Address{})
	if !isHeld(folder, "0F8C2A9E-1B3D-4C5E-8F70-A1B2C3D4E5F6") || isHeld(folder, "another") {
		t.Error("the lock does not stand for exactly one session")
	}
}

func TestASharedLockOutlivesItsOwnerButNotItsRelease(t *testing.T) {
	for _, released := range []bool{false, true} {
		folder := newFolder(t)
		lock := holdLock(t, folder, control.Address{})
		shared, err := syscall.Dup(int(lock.File().Fd()))
		check(t, err)
		defer syscall.Close(shared)
		if released {
			lock.Release()
		} else {
			lock.File().Close()
		}
		if isHeld(folder, session) == released {
			t.Errorf("released: %v, and held just the same", released)
		}
	}
}

func TestReleasingADeletedLockLeavesItsSuccessorAlone(t *testing.T) {
	folder := newFolder(t)
	deleted := holdLock(t, folder, control.Address{})
	check(t, os.Remove(lockPath(folder, session)))
	holdLock(t, folder, control.Address{})
	if deleted.Release(); !isHeld(folder, session) {
		t.Error("the successor has lost its lock")
	}
}

func TestALinkInPlaceOfTheLockIsNotFollowed(t *testing.T) {
	path, target := lockPath(newFolder(t), session), filepath.Join(t.TempDir(), "precious")
	check(t, os.WriteFile(target, []byte("content"), 0o600))
	check(t, os.Symlink(target, path))
	if lock, err := tryLock(path); lock != nil || err == nil {
		t.Errorf("got %v, %v", lock, err)
	}
}

func TestWhichRecordsNameAHolder(t *testing.T) {
	front := proc.ID{PID: 42, Start: 7}
	lock := holdLock(t, newFolder(t), control.AddressOf(front))
	path := lock.File().Name()
	lock.SetClaude(proc.ID{PID: 4_000_000, Start: 123_456_789_012})
	lock.SetClaude(proc.ID{PID: 1, Start: 1})
	if address, valid := readHolder(path); !valid || address.Front != front {
		t.Errorf("a record over a longer one gives %v, %v", address, valid)
	}
	whole, err := os.ReadFile(path)
	check(t, err)
	for content, want := range map[string]bool{
		`{"added":[1],` + string(whole[1:]): true, string(whole[:20]): false, "": false, "{}": false, "\x00\x00": false,
	} {
		check(t, os.WriteFile(path, []byte(content), 0o600))
		if _, valid := readHolder(path); valid != want {
			t.Errorf("%q names a holder: %v", content, valid)
		}
	}
}

func TestTidyKeepsOnlyTheLocksThatAreHeldOrNameALiveClaude(t *testing.T) {
	folder := newFolder(t)
	front, killFront := startProcess(t)
	orphan, killOrphan := startProcess(t)
	lock := holdLock(t, folder, control.AddressOf(front))
	lock.SetClaude(orphan)
	for _, step := range []struct {
		name string
		act  func()
		kept bool
	}{
		{"held", func() {}, true},
		{"its leash killed", func() { killFront(); lock.File().Close() }, true},
		{"its claude gone too", killOrphan, false},
	} {
		step.act()
		Tidy(folder)
		if _, err := os.Stat(lockPath(folder, session)); (err == nil) != step.kept {
			t.Errorf("%s: the file gives %v", step.name, err)
		}
	}
}
