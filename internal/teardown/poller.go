package teardown

import (
	"sync"
	"time"
)

// poller repeats a check for as long as that asks for it, and costs nothing in between.
type poller struct {
	// delay lies between a trigger and the check, if no check is due anyway.
	delay time.Duration
	check func() (pause time.Duration, again bool)

	mu               sync.Mutex
	armed, triggered bool
}

// trigger asks for a check that begins after this call.
func (p *poller) trigger() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.triggered = true; !p.armed {
		p.armed = true
		time.AfterFunc(p.delay, p.run)
	}
}

func (p *poller) run() {
	p.mu.Lock()
	p.triggered = false
	p.mu.Unlock()

	pause, again := p.check()

	p.mu.Lock()
	defer p.mu.Unlock()
	if p.armed = again || p.triggered; p.armed {
		time.AfterFunc(pause, p.run)
	}
}
