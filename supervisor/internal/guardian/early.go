package guardian

import (
	"claude-leash/internal/control"
	"claude-leash/internal/sys/sysmem"
	"claude-leash/lifecycle"
)

// requestPark opens a park request. answered, which may be nil, runs when the machine has settled it.
func (g *guardian) requestPark(demand lifecycle.Demand, answered func(lifecycle.AnswerPark)) {
	g.early.requests = append(g.early.requests, parkRequest{demand, answered})
	if len(g.early.requests) == 1 {
		g.openParkRequest()
	}
}

func (g *guardian) openParkRequest() {
	cause := g.early.requests[0].demand.Cause
	g.queue.push(lifecycle.ParkRequest{Cause: cause, OrStop: cause == lifecycle.CauseStopIdle})
}

func (g *guardian) onParkAnswer(answer lifecycle.AnswerPark) {
	request := g.early.requests[0]
	if g.early.requests = g.early.requests[1:]; len(g.early.requests) > 0 {
		g.openParkRequest()
	}
	if request.answered != nil {
		request.answered(answer)
	}
}

// noteCause is for the moment at which a park begins.
func (g *guardian) noteCause() {
	g.early.parkedFor = lifecycle.Demand{Cause: lifecycle.CauseIdle}
	if len(g.early.requests) > 0 {
		g.early.parkedFor = g.early.requests[0].demand
	}
}

// demandOf is empty where this run's own settings and memory give no cause for a park that depends on them.
func (g *guardian) demandOf(request control.Request) lifecycle.Demand {
	switch {
	case request.Op == control.OpStop:
		return lifecycle.Demand{Cause: lifecycle.CauseStopIdle}
	case request.IfNeeded:
		return g.settings.Demand(sysmem.Pools(), request.Awake)
	}
	return lifecycle.Demand{Cause: lifecycle.CauseVerb}
}

// relieve talks to the other leashes, and to this one, so it runs off the event loop.
func (g *guardian) relieve() {
	if g.records.server == nil {
		// Without the state folder this run is alone.
		if demand := g.settings.Demand(sysmem.Pools(), 1); demand.Cause != "" {
			g.requestPark(demand, nil)
		}
		g.queue.push(lifecycle.Relieved{})
		return
	}
	folder := g.records.log.Folder
	go func() {
		g.queue.postEvent(lifecycle.Relieved{Busy: g.early.coordinator.Run(folder, g.settings.Policy)})
	}()
}
