package guardian

import (
	"time"

	"claude-leash/internal/control"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
	"claude-leash/supervisor/internal/child"
)

// answer serves a request on the control socket, from a fresh reading of the tree. It runs off the event loop.
func (g *guardian) answer(request control.Request) control.Response {
	responses := make(chan control.Response, 1)
	g.queue.post(func() {
		g.probe(true, func(seen child.Observation) { g.respond(request, g.status(seen.Members), responses) })
	})
	return <-responses
}

func (g *guardian) respond(request control.Request, status control.Status, to chan<- control.Response) {
	response := control.Response{Status: status}
	switch request.Op {
	case control.OpYield:
		holder := lifecycle.Holder{Mode: g.mode, State: status.State}
		if response.Accepted = request.Session.Is(g.session.id) && lifecycle.ResolveConflict(holder, request.Newcomer) == lifecycle.Replace; response.Accepted {
			g.queue.push(lifecycle.Evicted{Reason: lifecycle.Replaced})
		}
	case control.OpStop:
		if response.Accepted = !request.IfIdle || status.State.Quiet(); response.Accepted {
			g.queue.push(lifecycle.Evicted{Reason: lifecycle.Stopped})
			g.whenTornDown(func(last teardown.Result) {
				response.Freed = control.FreedBy(last)
				to <- response
			})
			return
		}
	}
	to <- response
}

func (g *guardian) status(members []teardown.Member) control.Status {
	report := g.machine.Report()
	status := control.Status{
		Guardian: g.self.ID, Claude: g.child.Claude(), Session: g.session.id, Name: g.session.name, Folder: g.child.Folder(), Mode: g.mode,
		State: report.State, Why: report.Why, Claiming: g.session.claiming(), Contested: report.Contested,
		IdleSeconds: report.Idle.Round(time.Millisecond).Seconds(), FreedInSeconds: -1, Members: control.MembersOf(members),
	}
	if report.FreedIn != lifecycle.Never {
		status.FreedInSeconds = report.FreedIn.Round(time.Millisecond).Seconds()
	}
	return status
}
