//go:build linux

package main

import (
	"fmt"
	"strings"
	"time"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// A step is one thing that a host does, after a pause.
type step struct {
	Kind  stepKind
	Pause time.Duration `json:",omitempty"`
	// Size pads a prompt and its answer. Span is how long the model, the user or the rest of the line takes.
	Size int           `json:",omitempty"`
	Span time.Duration `json:",omitempty"`
}

type stepKind string

const (
	prompt     stepKind = "prompt"
	tornPrompt stepKind = "prompt in two writes"
	slowTurn   stepKind = "slow turn"
	question   stepKind = "question"
	poll       stepKind = "poll"
	setModel   stepKind = "set model"
	keepAlive  stepKind = "keep alive"
	callUsed   stepKind = "call the used server"
	callIdle   stepKind = "call the idle server"
	// These send nothing. They put the next step next to the idle timeout, into the parking, or after it.
	untilIdle    stepKind = "until idle"
	untilParking stepKind = "until parking"
	untilParked  stepKind = "until parked"
	// untilRelieved is untilParking for a shortage.
	untilRelieved stepKind = "until relieved"
	untilTrimming stepKind = "until trimming"
)

// parkingWait bounds the wait for a parking that may never come. It checks nothing.
const parkingWait = 3 * time.Second

func (p *plan) drawTraffic(d dice, count int) (steps []step) {
	for range count {
		if p.IdleTimeout > 0 && d.percent(35) {
			steps = append(steps, step{Kind: oneOf(d, untilIdle, untilParking, untilParked, untilParked)})
		}
		next := step{Kind: oneOf(d, prompt, prompt, prompt, tornPrompt, slowTurn, question, poll, poll, setModel, keepAlive)}
		if d.percent(50) {
			next.Pause = d.between(100*time.Microsecond, 30*time.Millisecond)
		}
		switch next.Kind {
		case prompt:
			next.Size = oneOf(d, 0, 0, 0, 0, 0, 0, 0, 0, 0, d.IntN(5_000), d.IntN(5_000), d.IntN(150_000))
		case tornPrompt, slowTurn, question:
			next.Span = d.between(time.Millisecond, 500*time.Millisecond)
		}
		steps = append(steps, next)
	}
	return steps
}

// converse takes the run's steps. The first message is initialize, and the first prompt starts the tree.
func (r *run) converse() {
	s := r.stage
	if r.Mode != commandMode {
		r.request(rig.Object{"subtype": "initialize"})
		if len(r.Tree) > 0 {
			r.prompt(0, 0, s.planting(r.Tree)...)
		}
	}
	for _, next := range r.Traffic {
		time.Sleep(next.Pause)
		r.take(next)
		s.change(func() { r.steps++ })
	}
}

func (r *run) take(next step) {
	s := r.stage
	switch next.Kind {
	case prompt, tornPrompt:
		r.prompt(next.Size, next.Span)
	case slowTurn:
		gate := s.api.NewGate()
		time.AfterFunc(next.Span, gate.Release)
		r.prompt(0, 0, gate.Prompt)
	case question:
		r.prompt(0, 0, rig.UseTool("Write", rig.Object{"ponder": next.Span}))
	case callUsed:
		r.prompt(0, 0, rig.UseTool("mcp__"+usedServer+"__tool", rig.Object{}))
	case callIdle:
		r.prompt(0, 0, rig.UseTool("mcp__"+idleServer+"__tool", rig.Object{}))
	case untilTrimming:
		r.awaitTrim()
	case poll:
		r.request(rig.Object{"subtype": "mcp_status"})
	case setModel:
		r.request(rig.Object{"subtype": "set_model", "model": "other"})
	case keepAlive:
		r.send(nil, rig.Object{"type": "keep_alive"}, 0)
	case untilIdle, untilParking, untilParked:
		r.awaitQuiet(next.Kind)
	case untilRelieved:
		r.awaitRelief()
	}
}

func (r *run) awaitQuiet(how stepKind) {
	s := r.stage
	neverParks := func() bool { return r.over || r.mustEnd || r.jammed != "" }
	s.within(parkingWait, func() bool { return r.answered() || neverParks() })
	if r == s.primary {
		s.change(func() { s.reach(quiet) })
	}
	if how == untilIdle {
		time.Sleep(s.plan.IdleTimeout)
		return
	}
	s.within(parkingWait, func() bool { return r.claudeLeaving() || neverParks() })
	if how == untilParked {
		s.polling(parkingWait, func() bool { return !r.claudeLeaving() || !r.claude().Alive() })
	}
}

const tokenFormat = "token %d."

// prompt has the model say the prompt's number first.
func (r *run) prompt(size int, tear time.Duration, directives ...rig.Prompt) {
	sent := &message{}
	r.stage.change(func() {
		sent.name = fmt.Sprintf(tokenFormat, len(r.prompts))
		r.prompts = append(r.prompts, sent)
	})
	text := rig.Together(append([]rig.Prompt{rig.Say(sent.name + strings.Repeat("x", size))}, directives...)...)
	r.send(sent, rig.UserMessage(text), tear)
}

func (r *run) request(request rig.Object) {
	sent := &message{}
	r.stage.change(func() {
		sent.name = fmt.Sprint("request ", len(r.requests))
		r.requests = append(r.requests, sent)
	})
	r.send(sent, rig.Object{"type": "control_request", "request_id": sent.name, "request": request}, 0)
}

// allow answers a permission request, after as long as the prompt said.
func (r *run) allow(asked rig.Message) {
	time.Sleep(time.Duration(asked.Get("request.input.ponder").Int()))
	response := rig.Object{"subtype": "success", "request_id": asked.Get("request_id").Str, "response": rig.Object{"behavior": "allow"}}
	r.send(nil, rig.Object{"type": "control_response", "response": response}, 0)
}

// send writes a line, with a pause of tear in its middle.
func (r *run) send(sent *message, object rig.Object, tear time.Duration) {
	line := []byte(spec.JSON(object) + "\n")
	r.stage.change(func() {
		if sent != nil {
			r.stage.note("%s sends %s", r.name, sent.name)
		}
		if r.claudeLeaving() && r.excusedBy == "" {
			r.stage.reach(waking)
		}
	})
	r.writing.Lock()
	defer r.writing.Unlock()
	pieces := [][]byte{line}
	if tear > 0 {
		pieces = [][]byte{line[:len(line)/2], line[len(line)/2:]}
	}
	for i, piece := range pieces {
		time.Sleep(tear * time.Duration(i))
		_ = r.stdin.SetWriteDeadline(time.Now().Add(r.stage.Timeout))
		if _, err := r.stdin.Write(piece); err != nil {
			return // the checks will miss the answer, if one is due
		}
	}
	if sent != nil {
		sent.accepted = true
	}
}
