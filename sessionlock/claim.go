package sessionlock

import (
	"context"
	"errors"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/state"
	"claude-leash/lifecycle"
)

const (
	handOverPause = 5 * time.Millisecond
	waitingPause  = 100 * time.Millisecond
)

// Claimant is a run that wants a session.
type Claimant struct {
	Config claude.ConfigFolder
	Folder state.Folder
	Self   control.Address
	Policy lifecycle.Policy
	Mode   lifecycle.Mode
	// Group is the process group of the claimant's own claude, if that has started.
	Group int

	// Contested is called when another holder is first seen.
	Contested func()
	// Ask puts the question to the user. It is nil where there is none.
	Ask func(Rival) bool
	// Unusable is called if the lock cannot be kept. The claim goes on by the registry alone.
	Unusable func(error)
}

// Claim returns once no other claude holds the session, or with a *Rival that keeps it.
// It keeps held, a lock on the same session, if that is still good, and never releases it.
// The lock is nil if the state folder cannot be used.
func (c Claimant) Claim(ctx context.Context, id claude.SessionID, held *Lock) (lock *Lock, err error) {
	if held.valid() {
		lock = held
	}
	contest := contest{Claimant: c, began: time.Now(), newcomer: lifecycle.Newcomer{Mode: c.Mode, OnConflict: c.Policy.OnConflict, CanAsk: c.Ask != nil}}
	for err == nil {
		var rival *Rival
		if lock == nil && c.Folder != "" {
			lock, rival = c.lockOrRival(id)
		}
		if rival == nil {
			rival = c.registeredRival(id)
		}
		if rival == nil {
			rival = c.orphanedRival(id, lock)
		}
		if rival == nil {
			return lock, nil
		}
		var pause time.Duration
		if pause, err = contest.settle(rival); err == nil && pause == 0 {
			return lock, nil
		}
		select {
		case <-ctx.Done():
			err = ctx.Err()
		case <-time.After(pause):
		}
	}
	if lock != held {
		lock.Release()
	}
	return nil, err
}

func (c Claimant) lockOrRival(id claude.SessionID) (*Lock, *Rival) {
	path := lockPath(c.Folder, id)
	lock, err := tryLock(path)
	if errors.Is(err, errHeld) {
		return nil, c.lockedRival(id, path)
	}
	if err == nil {
		err = lock.sign(c.Self)
	}
	if err != nil {
		c.Unusable(err)
	}
	return lock, nil
}

// contest is one claim's dealings with the holders that it meets.
type contest struct {
	Claimant
	newcomer lifecycle.Newcomer
	began    time.Time
	met      bool
	// leaving is the holder that is on its way out, and leavingSince when that was first seen.
	leaving      int
	leavingSince time.Time
	// approved is the holder that the user has agreed to replace.
	approved int
}

// settle applies the conflict table once. It returns how long to pause before the next look, or zero to go ahead.
func (c *contest) settle(rival *Rival) (time.Duration, error) {
	newcomer := c.newcomer
	if c.approved != 0 && c.approved == rival.pid {
		newcomer.OnConflict = lifecycle.ConflictReplace
	}
	verdict := lifecycle.Judge(rival.Holder, newcomer)
	if verdict == lifecycle.Proceed {
		return 0, nil
	}
	if !c.met {
		c.met = true
		c.Contested()
	}
	if rival.unsettled && verdict != lifecycle.Refuse {
		verdict = lifecycle.Wait
	}
	switch verdict {
	case lifecycle.Ask:
		if c.Ask(*rival) {
			c.approved, c.began = rival.pid, time.Now()
			return handOverPause, nil
		}
	case lifecycle.Replace:
		if c.leaving != rival.pid {
			c.leaving, c.leavingSince = rival.pid, time.Now()
		}
		// Whoever has made a holder leave waits for it, or the session might end up with nobody.
		if c.evict(rival, newcomer); time.Since(c.leavingSince) < c.Policy.Grace+lifecycle.HandOverPatience {
			return max(handOverPause, min(time.Since(c.leavingSince)/8, waitingPause)), nil
		}
	case lifecycle.Wait:
		since := c.began
		if rival.unsettled && c.leaving != 0 || rival.silent && rival.pid == c.leaving {
			since = c.leavingSince.Add(c.Policy.Grace)
		}
		if time.Since(since) < lifecycle.ConflictPatience {
			return rival.pause(), nil
		}
	}
	return 0, rival
}
