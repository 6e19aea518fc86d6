package supervisor

import (
	"context"
	"errors"
	"os"
	"sync"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/internal/claude"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
	"claude-leash/sessionlock"
)

// holding is the guardian's hold on a session.
type holding struct {
	// session is the ID that is held or being claimed, and wireSession the last that the wire showed.
	session, wireSession claude.SessionID
	lock                 *sessionlock.Lock
	lockedSession        claude.SessionID

	// cancelClaim is nil while no claim is under way.
	cancelClaim context.CancelFunc
	claims      sync.WaitGroup
	answers     chan bool
}

// follow moves the lock to the session that claude has taken up.
func (g *guardian) follow(session claude.SessionID) {
	phase := g.machine.Phase()
	if session == "" || session.Is(g.session) || phase != lifecycle.Running && phase != lifecycle.Checkpointing {
		return
	}
	g.session = session
	g.claim()
	g.logState("")
}

func (g *guardian) claim() {
	if g.session == "" {
		g.step(lifecycle.Granted{LateID: g.invocation.PicksSession()})
		return
	}
	g.abandonClaim()
	g.reopenRecords()
	ctx, cancel := context.WithCancel(context.Background())
	g.cancelClaim = cancel
	// What a claim says counts only while it is the current one.
	post := func(task func()) {
		g.post(func() {
			if ctx.Err() == nil {
				task()
			}
		})
	}
	acquirer := sessionlock.Acquirer{
		Config: g.config, Folder: g.log.Folder, Self: g.address, Policy: g.settings.Policy, Mode: g.mode, Group: g.child.PID,
		Contested: func() { post(func() { g.step(lifecycle.Contested{}) }) },
		Unusable:  func(err error) { post(func() { g.warnOfState(err) }) },
	}
	if g.machine.Phase() == lifecycle.Claiming && g.terminal.jobInForeground() && term.IsTerminal(unix.Stdin) && term.IsTerminal(unix.Stderr) {
		g.answers = make(chan bool, 1)
		acquirer.Ask = func(rival sessionlock.Holder) bool { return g.ask(ctx, rival) }
	}
	session, held := g.session, g.lock
	if !session.Is(g.lockedSession) {
		held = nil
	}
	g.claims.Go(func() {
		lock, err := acquirer.Claim(ctx, session, held)
		g.post(func() {
			if ctx.Err() == nil {
				g.claimed(lock, err)
			} else if lock != held {
				lock.Release()
			}
		})
	})
}

func (g *guardian) claimed(lock *sessionlock.Lock, err error) {
	g.abandonClaim()
	if rival, refused := errors.AsType[*sessionlock.Holder](err); refused {
		g.trouble = rival
		g.step(lifecycle.Refused{})
		return
	}
	if lock != g.lock {
		if lock != nil {
			g.link.sendFile(noteFields{Kind: noteLock}, lock.File())
		}
		g.lock.Release()
	}
	g.lock, g.lockedSession = lock, g.session
	if claudes := g.child.claudes(); len(claudes) > 0 {
		g.lock.Guards(claudes[len(claudes)-1].ID)
	}
	g.step(lifecycle.Granted{})
}

func (g *guardian) abandonClaim() {
	if g.cancelClaim != nil {
		g.cancelClaim()
		g.cancelClaim = nil
	}
}

// ask has the front read the answer, for only the front is in the terminal's foreground.
func (g *guardian) ask(ctx context.Context, rival sessionlock.Holder) bool {
	os.Stderr.WriteString("claude-leash: " + text.Printable(rival.Describe()) + ". End it and continue here? [y/N] ")
	g.link.send(noteFields{Kind: noteAsk})
	select {
	case yes := <-g.answers:
		return yes
	case <-ctx.Done():
		return false
	}
}
