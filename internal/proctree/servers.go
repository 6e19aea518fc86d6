package proctree

import (
	"slices"
	"syscall"

	"claude-leash/internal/bounded"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle/ownership"
)

// serverWatch ends the MCP servers that lifecycle finds dead, once they have had time to exit by themselves.
type serverWatch struct {
	killReporter
	// suspects were found dead by the last check.
	suspects []ownership.ProcessID
}

// check reports whether it has found new suspects, which the next check will end.
func (w *serverWatch) check(claudes []proc.ID) (suspects bool) {
	members, _, _ := w.tree.classify(scanOptions{claudes: claudes, cached: len(w.suspects) == 0})
	descendants := evidenceOf(members)
	// This reading gives a later probe its baseline.
	w.tree.servers.read(ownership.RunningServers(descendants), nil)
	earlier, dead := w.suspects, ownership.DeadServers(descendants, sockets{})
	w.suspects = nil
	var targets []proc.Info
	for _, member := range members {
		switch id := member.evidence.ID; {
		case !slices.Contains(dead, id), slices.Contains(w.unkillable, member.ID):
		case slices.Contains(earlier, id):
			targets = append(targets, member.Info)
		default:
			w.suspects = append(w.suspects, id)
		}
	}
	w.end(claudes, targets)
	return len(w.suspects) > 0
}

// end takes the servers together, so that none waits for another's grace.
func (w *serverWatch) end(claudes []proc.ID, servers []proc.Info) {
	for _, kill := range bounded.Map(servers, func(server proc.Info) Kill {
		return Kill{Main: server, Result: w.tree.endPart(claudes, ownership.DescendantGrace, func(member Member) bool { return member.ID == server.ID })}
	}) {
		w.note(kill)
	}
}

// sockets is the system's ownership.Streams.
type sockets struct{}

func (sockets) Stdio(id ownership.ProcessID) ownership.Stdio {
	output := proc.SocketOf(id.PID, syscall.Stdout)
	return ownership.Stdio{InputClosed: proc.SocketOf(id.PID, syscall.Stdin).PeerClosed, Output: output.ID, OutputClosed: output.PeerClosed}
}

func (sockets) Reads(reader, writer ownership.ProcessID) bool {
	peer := proc.SocketOf(writer.PID, syscall.Stdout).Peer
	return peer != 0 && proc.HoldsSocket(reader.PID, peer)
}
