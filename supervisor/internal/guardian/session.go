package guardian

import (
	"context"
	"errors"
	"sync"

	"claude-leash/internal/claude"
	"claude-leash/internal/sys/proc"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
	"claude-leash/sessionlock"
	"claude-leash/supervisor/internal/ipc"
)

// sessionHold is the run's hold on its conversation.
type sessionHold struct {
	queue    *queue
	records  *records
	front    *ipc.Conn
	acquirer sessionlock.Acquirer

	// id is held or being claimed, and name is what claude last called it.
	id   claude.SessionID
	name string
	// lock is held for lockedID, and names guarded.
	lock     *sessionlock.Lock
	lockedID claude.SessionID
	guarded  proc.ID
	// refusal is the holder that has kept the session.
	refusal error

	// cancel is nil while no claim is under way.
	cancel  context.CancelFunc
	claims  sync.WaitGroup
	answers chan bool
	// ask puts a question to the user, whose answer comes through answers.
	ask func(question string)
}

func (s *sessionHold) setID(id claude.SessionID) { s.id, s.records.log.Session = id, id }

// guard names the claude of the moment in the lock, so that a newcomer finds it even if both leash processes are killed.
func (s *sessionHold) guard(claude proc.ID) {
	s.guarded = claude
	s.lock.Guards(claude)
}

// claim takes the lock off the event loop. group is that of the run's own claude, if one has started.
func (s *sessionHold) claim(group int, canAsk bool, granted func()) {
	s.cancelClaim()
	s.records.repair()
	ctx, cancel := context.WithCancel(context.Background())
	s.cancel = cancel
	// What a claim says counts only while it is the current one.
	post := func(task func()) {
		s.queue.post(func() {
			if ctx.Err() == nil {
				task()
			}
		})
	}
	acquirer := s.acquirer
	acquirer.Folder, acquirer.Group = s.records.log.Folder, group
	acquirer.Contested = func() { post(func() { s.queue.push(lifecycle.Contested{}) }) }
	acquirer.Unusable = func(err error) { post(func() { s.records.warn(err) }) }
	if canAsk {
		s.answers = make(chan bool, 1)
		acquirer.Ask = func(holder sessionlock.Holder) bool { return s.mayReplace(ctx, holder, post) }
	}
	id, held := s.id, s.lock
	if !id.Is(s.lockedID) {
		held = nil
	}
	s.claims.Go(func() {
		lock, err := acquirer.Claim(ctx, id, held)
		s.queue.post(func() {
			if ctx.Err() == nil {
				s.claimed(lock, err, granted)
			} else if lock != held {
				lock.Release()
			}
		})
	})
}

func (s *sessionHold) claimed(lock *sessionlock.Lock, err error, granted func()) {
	s.cancelClaim()
	if holder, refused := errors.AsType[*sessionlock.Holder](err); refused {
		s.refusal = holder
		s.queue.push(lifecycle.Refused{})
		return
	}
	s.lockedID = s.id
	s.hold(lock)
	granted()
}

func (s *sessionHold) hold(lock *sessionlock.Lock) {
	if lock != s.lock {
		if lock != nil {
			s.front.Send(ipc.Lock{File: lock.File()})
		}
		s.lock.Release()
	}
	if s.lock = lock; s.guarded.PID != 0 {
		s.lock.Guards(s.guarded)
	}
}

func (s *sessionHold) claiming() bool { return s.cancel != nil }

func (s *sessionHold) cancelClaim() {
	if s.claiming() {
		s.cancel()
		s.cancel = nil
	}
}

func (s *sessionHold) release() {
	s.lock.Release()
	s.lock = nil
}

// mayReplace asks from the event loop, which by then has frozen a claude that has already started.
func (s *sessionHold) mayReplace(ctx context.Context, holder sessionlock.Holder, post func(func())) bool {
	question := "claude-leash: " + text.Printable(holder.Describe()) + ". End it and continue here? [y/N] "
	post(func() { s.ask(question) })
	select {
	case yes := <-s.answers:
		return yes
	case <-ctx.Done():
		return false
	}
}
