package supervisor

import (
	"time"

	"claude-leash/internal/control"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
)

// answer serves a request on the control socket, from a fresh look at the tree. It runs off the event loop.
func (g *guardian) answer(request control.Request) control.Response {
	responses := make(chan control.Response, 1)
	g.post(func() {
		g.look(true, func(members []teardown.Member) { g.respond(request, g.status(members), responses) })
	})
	return <-responses
}

func (g *guardian) respond(request control.Request, status control.Status, to chan<- control.Response) {
	response := control.Response{Status: status}
	switch request.Op {
	case control.OpYield:
		holder := lifecycle.Holder{Mode: g.mode, State: status.State}
		if response.Accepted = request.Session.Is(g.session) && lifecycle.ResolveConflict(holder, request.Newcomer) == lifecycle.Replace; response.Accepted {
			g.step(lifecycle.Evicted{Reason: lifecycle.Replaced})
		}
	case control.OpStop:
		if response.Accepted = !request.IfIdle || status.State.Quiet(); response.Accepted {
			g.step(lifecycle.Evicted{Reason: lifecycle.Stopped})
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
		Guardian: g.self.ID, Session: g.session, Name: g.name, Folder: g.workFolder.Path, Mode: g.mode,
		State: report.State, Why: report.Why, Claiming: g.cancelClaim != nil, Contested: report.Contested,
		IdleSeconds: report.Idle.Round(time.Millisecond).Seconds(), FreedInSeconds: -1, Members: control.MembersOf(members),
	}
	if report.FreedIn != lifecycle.Never {
		status.FreedInSeconds = report.FreedIn.Round(time.Millisecond).Seconds()
	}
	if claudes := g.child.claudes(); g.child.running {
		status.Claude = claudes[len(claudes)-1].ID
	}
	return status
}
