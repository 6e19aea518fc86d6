package sessionlock

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strconv"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/proc"
	"claude-leash/internal/state"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
)

const answerPatience = 2 * time.Second

// Rival is another holder of the session. As an error, it is the refusal.
type Rival struct {
	lifecycle.Holder
	session          claude.SessionID
	pid              int
	host, folder, is string

	// A rival has either the address of its leash, or a bare process.
	address control.Address
	bare    proc.Info
	silent  bool
	// unsettled is true of a holder that is about to make itself known, and is not judged until then.
	unsettled bool
	orphaned  bool
}

// Describe names the holder: its pid, its host, its folder and what it is doing.
func (r Rival) Describe() string {
	switch {
	case r.pid == 0:
		return fmt.Sprintf("session %s is locked by a process that does not name itself", r.session)
	case r.Unreachable:
		return fmt.Sprintf("session %s is held by pid %d of another container or machine", r.session, r.pid)
	}
	return fmt.Sprintf("session %s is held by pid %d (host %s, folder %s, %s)", r.session, r.pid, cmp.Or(r.host, "unknown"), cmp.Or(r.folder, "unknown"), r.is)
}

func (r *Rival) Error() string {
	switch {
	case r.pid == 0:
		return r.Describe() + "; see claude-leash ps"
	case r.Ancestor:
		return fmt.Sprintf("%s, which started this claude; add --fork-session, or free it from outside with: claude-leash stop %d", r.Describe(), r.pid)
	case r.orphaned:
		return fmt.Sprintf("%s; free it with: kill %d", r.Describe(), r.pid)
	case r.OtherUser:
		return fmt.Sprintf("%s, which is another user's; free it as that user with: claude-leash stop %d", r.Describe(), r.pid)
	case r.Unreachable:
		return fmt.Sprintf("%s; free it there with: claude-leash stop %d", r.Describe(), r.pid)
	}
	return fmt.Sprintf("%s; free it with: claude-leash stop %d", r.Describe(), r.pid)
}

func (r *Rival) pause() time.Duration {
	if r.unsettled {
		return 4 * handOverPause
	}
	return waitingPause
}

func newRival(id claude.SessionID, holder proc.Info) *Rival {
	host, _ := proc.Stat(holder.Parent)
	rival := &Rival{session: id, pid: holder.PID, host: host.Name, Holder: lifecycle.Holder{OtherUser: proc.OfAnotherUser(holder.PID)}}
	rival.Ancestor = slices.ContainsFunc(proc.Ancestors(os.Getpid()), func(above proc.Info) bool { return above.ID == holder.ID })
	return rival
}

// lockedRival describes the leash that has the lock.
func (c Claimant) lockedRival(id claude.SessionID, path string) *Rival {
	address, signed := readHolder(path)
	switch {
	case !signed:
		return &Rival{session: id, unsettled: true}
	case !address.Local():
		return &Rival{session: id, pid: address.Front.PID, Holder: lifecycle.Holder{Unreachable: true}}
	}
	rival, _ := c.leashedRival(id, address)
	return rival
}

func (c Claimant) leashedRival(id claude.SessionID, address control.Address) (*Rival, control.Status) {
	front, _ := address.Front.Stat()
	front.ID = address.Front
	rival := newRival(id, front)
	rival.address = address
	response, err := address.Send(c.Folder, control.Request{Op: control.OpStatus}, answerPatience)
	status := response.Status
	if err == nil {
		rival.Mode, rival.State, rival.folder = status.Mode, status.State, status.Folder
		rival.is = cmp.Or(status.Why, string(status.State))
		rival.unsettled = address == c.Self || !status.Session.Is(id) && status.State != lifecycle.StateEnding
		return rival, status
	}
	rival.silent, rival.is = true, "not answering"
	// Where one leash process is dead, the other is tearing down.
	if _, found := address.Guardian(); !found {
		rival.State, rival.is = lifecycle.StateEnding, "ending"
	} else if proc.OutputOf(front.PID) != proc.OutputUnproven {
		rival.State = lifecycle.StateAbandoned
	}
	return rival, status
}

// registeredRival finds a claude that has the session without having the lock. One in the background comes last.
func (c Claimant) registeredRival(id claude.SessionID) *Rival {
	var background *Rival
	for _, entry := range c.Config.EntriesFor(id) {
		info, alive := entry.Process()
		if !alive || info.Group == c.Group {
			continue
		}
		rival := c.leashOf(id, info)
		switch {
		case rival == nil:
			rival = bareRival(id, entry, info)
		case rival.pid == 0:
			continue
		}
		if !rival.Background || rival.Ancestor {
			return rival
		}
		background = rival
	}
	return background
}

// leashOf returns nil for a claude with no leash that answers. A leash that has stopped its claude
// to wait for this very lock is no rival, and gives the zero Rival.
func (c Claimant) leashOf(id claude.SessionID, info proc.Info) *Rival {
	leader, _ := proc.Stat(info.Group)
	above := proc.Ancestors(leader.PID)
	if len(above) < 2 || !claude.IsGuardian(above[0].PID) {
		return nil
	}
	rival, status := c.leashedRival(id, control.AddressOf(above[1].ID))
	switch {
	case rival.silent:
		return nil
	case status.Contested && c.Folder != "":
		return &Rival{}
	}
	// Two leashes that have just met must not each make the other leave.
	rival.unsettled = rival.unsettled || status.Claiming
	return rival
}

func bareRival(id claude.SessionID, entry claude.Entry, info proc.Info) *Rival {
	rival := newRival(id, info)
	rival.bare, rival.Background, rival.folder = info, entry.Background, entry.Folder
	rival.is = cmp.Or(entry.Status, "status unknown") + " without a leash"
	if proc.OutputOf(info.PID) != proc.OutputUnproven {
		rival.State = lifecycle.StateAbandoned
	}
	return rival
}

// evict makes a holder leave. A leashed one may still decline, if it has gone to work meanwhile.
func (c Claimant) evict(rival *Rival, newcomer lifecycle.Newcomer) {
	switch {
	case rival.bare.PID != 0:
		result := teardown.Unleashed(rival.bare, c.Policy, c.Config).End([]proc.Info{rival.bare}, c.Policy.TearDown(c.Mode, lifecycle.Replaced, lifecycle.Status{}))
		state.Log{Folder: c.Folder, Run: strconv.Itoa(rival.pid), Session: rival.session}.WriteEnding(rival.pid, lifecycle.Replaced, result)
	case rival.silent:
		rival.address.Force(c.Folder)
	case rival.State != lifecycle.StateEnding:
		_, _ = rival.address.Send(c.Folder, control.Request{Op: control.OpYield, Session: rival.session, Newcomer: newcomer}, answerPatience)
	}
}
