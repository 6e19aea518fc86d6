package guardian

import (
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/claude/resume"
	"claude-leash/internal/claude/session"
	"claude-leash/internal/claude/transcript"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/transport"
	"claude-leash/supervisor/internal/trim"
)

// fileTimeout keeps a transcript on a dead mount from holding up the run.
const fileTimeout = time.Second

// parker takes a session from a checkpoint through a park to a wake, on any transport that can.
type parker struct {
	transport transport.Parker
	child     Child
	queue     *queue

	// step counts the changes of course, so that the late result of an abandoned one is dropped.
	step int
	// plan is that of the latest checkpoint, and candidate its transcript.
	plan      resume.Plan
	candidate *transcript.Keeper
	// kept is the transcript of the latest park, whose last answer was at keptAnswer.
	kept       *transcript.Keeper
	keptAnswer time.Time
	// trimmed is what the latest trim did.
	trimmed trim.Outcome
	// parked is true from a park until the woken claude gets its input.
	parked bool
}

func (p *parker) hold() {
	p.step++
	if !p.transport.Hold() {
		p.queue.push(lifecycle.Checkpointed{Interrupted: true})
	}
}

// complete turns the transport's snapshot into a plan.
func (p *parker) complete(snapshot session.State) {
	step := p.step
	p.child.Plan(snapshot, func(plan resume.Plan, obstacle lifecycle.Obstacle) {
		if step != p.step {
			plan.Transcript.Close()
			return
		}
		p.plan, p.candidate = plan, plan.Transcript
		p.queue.push(lifecycle.Checkpointed{Obstacle: obstacle, Restricted: plan.State.Restricted(), Trimmable: plan.State.HasOwnServers()})
	})
}

func (p *parker) trim(cause lifecycle.Demand) {
	p.child.Trim(p.plan.State, cause, func(outcome trim.Outcome) {
		p.trimmed = outcome
		p.transport.NoteTrimmed(outcome.Ended())
		p.queue.push(lifecycle.Trimmed{Again: outcome.Again, Busy: outcome.Busy})
	})
}

func (p *parker) release() {
	p.step++
	p.candidate.Close()
	p.candidate = nil
	if p.parked {
		p.parked = false
		bounded.Run(fileTimeout, p.kept.ResetTime)
	}
	p.transport.Release()
}

// stop is for the start of a teardown. It returns what to do off the event loop once claude is gone.
func (p *parker) stop(parks bool) (gone func()) {
	p.step++
	if !parks {
		return func() {}
	}
	if p.plan.State.ContextAt.Equal(p.keptAnswer) {
		p.candidate.Follow(p.kept)
	}
	p.kept.Close()
	kept := p.candidate
	p.kept, p.keptAnswer, p.candidate, p.parked = kept, p.plan.State.ContextAt, nil, true
	return func() { bounded.Run(fileTimeout, kept.ResetTime) }
}

// prepareWake reads the disk off the event loop, and calls then unless the run has begun to end.
func (p *parker) prepareWake(folder string, then func(argv []string, env proc.Env, err error)) {
	p.plan.Folder = folder
	plan, step := p.plan, p.step
	go func() {
		argv, env, err := plan.Command()
		p.queue.post(func() {
			if step == p.step {
				then(argv, env, err)
			}
		})
	}()
}

func (p *parker) restore() { p.transport.Restore(p.plan.State.Replay) }

// markUsed gives the transcript the time that claude's own exit would have given it.
func (p *parker) markUsed() { bounded.Run(fileTimeout, p.kept.Touch) }
