package guardian

import (
	"time"

	"claude-leash/internal/control"
	"claude-leash/internal/proctree"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
)

// answer serves a request on the control socket, from a fresh reading of the tree. It runs off the event loop.
func (g *guardian) answer(request control.Request) control.Response {
	responses := make(chan control.Response, 1)
	g.queue.post(func() {
		if request.Session != "" && request.Session.Is(g.session.id) {
			g.child.Tree.NoteNewcomer()
		}
		if request.Op == control.OpStatus && request.Brief {
			g.queue.push(lifecycle.Tick{})
			g.queue.whenSettled(func() { g.respond(request, g.status(nil), responses) })
		} else {
			g.probe(true, func(seen child.Observation) { g.respond(request, g.status(seen.Members), responses) })
		}
	})
	return <-responses
}

func (g *guardian) respond(request control.Request, status control.Status, to chan<- control.Response) {
	response := control.Response{Status: status}
	switch {
	case request.Op == control.OpYield:
		if response.Accepted = request.Session.Is(g.session.id) && lifecycle.ResolveConflict(status.Holder(), request.Newcomer) == lifecycle.Replace; response.Accepted {
			g.queue.push(lifecycle.Evicted{Reason: lifecycle.Replaced})
		}
	case request.Op == control.OpStop && !request.IfIdle:
		g.queue.push(lifecycle.Evicted{Reason: lifecycle.Stopped})
		g.respondWhenStopped(response, to)
		return
	case request.Op == control.OpStop, request.Op == control.OpPark:
		if demand := g.demandOf(request); demand.Cause != "" {
			g.requestPark(demand, func(answer lifecycle.AnswerPark) { g.respondToPark(answer, response, to) })
			return
		}
		response.Park, response.Why = lifecycle.ParkRefused, "its own settings give no cause"
	case status.Parks && !request.Brief:
		g.forecast(func(obstacle string) {
			response.Status.Parks, response.Status.Obstacle = obstacle == "", obstacle
			to <- response
		})
		return
	}
	to <- response
}

func (g *guardian) respondWhenStopped(response control.Response, to chan<- control.Response) {
	tell := func() {
		response.Accepted, response.Freed = true, control.FreedBy(g.ending.last)
		to <- response
	}
	if g.ending.released {
		tell()
	} else {
		g.ending.waiters = append(g.ending.waiters, tell)
	}
}

func (g *guardian) respondToPark(answer lifecycle.AnswerPark, response control.Response, to chan<- control.Response) {
	response.Park, response.Why = answer.Result, answer.Why
	switch answer.Result {
	case lifecycle.ParkStopped:
		g.respondWhenStopped(response, to)
		return
	case lifecycle.ParkDone:
		response.Freed = control.FreedBy(g.ending.last)
	}
	to <- response
}

func (g *guardian) status(members []proctree.Member) control.Status {
	report := g.machine.Report()
	status := control.Status{
		Guardian: g.self.ID, Claude: g.child.Claude(), Session: g.session.id, Name: g.session.name, Folder: g.child.Folder(), Mode: g.mode,
		State: report.State, Why: report.Why, Claiming: g.session.claiming(), Contested: report.Contested,
		IdleSeconds: report.Idle.Round(time.Millisecond).Seconds(), FreedInSeconds: -1, Members: control.MembersOf(members),
		Config: g.config, StateSeconds: new(report.InState.Round(time.Millisecond).Seconds()), Parks: report.Parks, Ends: report.Ends,
		Obstacle: report.Obstacle, OnlyWaiting: report.OnlyWaiting, Candidate: report.Candidate, Parking: g.machine.Phase() == lifecycle.Parking,
	}
	if report.State == lifecycle.StateParked {
		status.ParkedFor = g.early.parkedFor
	}
	if report.FreedIn != lifecycle.Never {
		status.FreedInSeconds = report.FreedIn.Round(time.Millisecond).Seconds()
	}
	return status
}
