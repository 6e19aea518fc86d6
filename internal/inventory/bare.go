package inventory

import (
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/proc"
	"claude-leash/internal/teardown"
	"claude-leash/lifecycle"
)

// folderPatience gives up on a folder that lies on a dead mount.
const folderPatience = time.Second

// bare describes a claude without a leash, by the registry.
func (s Scope) bare(entry claude.Entry, info proc.Info) Session {
	work := entry.Work() | lifecycle.WorkUnseen.When(entry.Status == "")
	session := Session{Process: info, Status: control.Status{
		Claude: info.ID, Session: entry.Session, Name: entry.Name, Folder: entry.Folder,
		State: work.State(), Why: work.String(), FreedInSeconds: -1, Members: s.treeOf(info),
	}}
	if work == 0 && entry.StatusAt > 0 {
		session.IdleSeconds = max(time.Since(time.UnixMilli(entry.StatusAt)).Seconds(), 0)
	}
	args, env, _, _ := proc.Image(info.PID)
	if len(args) == 0 {
		return session.measured()
	}
	// Whether its stdout is a terminal is not known here. Taking it for one is the careful guess.
	session.Mode = claude.Parse(args).Mode(env, true)

	suspect := outputSuspect(info.PID)
	suspect.Spared = entry.Background || s.Policy.Pardon(claude.Describe(args, env, env), false) != lifecycle.NoPardon
	suspect.Mode, suspect.Work = session.Mode, work
	if suspect.FolderDeleted = folderDeleted(info.PID); suspect.FolderDeleted {
		// The registry does not show a stream run's tasks.
		_, tasks := teardown.Unleashed(info, s.Policy, s.Config).Look([]proc.ID{info.ID})
		suspect.Work |= tasks
	}
	if evidence := suspect.Evidence(); evidence != lifecycle.NoEvidence {
		session.State, session.Why = lifecycle.StateAbandoned, string(evidence)
	} else if entry.Background {
		session.Why = "background session"
	}
	return session.measured()
}

func outputSuspect(pid int) lifecycle.Suspect {
	output := proc.OutputOf(pid)
	return lifecycle.Suspect{NoReader: output == proc.OutputNoReader, TerminalGone: output == proc.OutputTerminalGone}
}

func folderDeleted(pid int) bool {
	deleted := make(chan bool, 1)
	go func() {
		folder, err := proc.WorkingDir(pid)
		deleted <- err == nil && folder.Deleted
	}()
	select {
	case answer := <-deleted:
		return answer
	case <-time.After(folderPatience):
		return false
	}
}

// lineage is a process with what is below it now. It costs no reading of the whole table.
type lineage struct{ root proc.Info }

func (l lineage) Include(proc.ID) {}

func (l lineage) Members() (proc.Census, error) {
	return proc.Census{Members: append([]proc.Info{l.root}, proc.Descendants(l.root)...), Settled: true}, nil
}

func (s Scope) treeOf(root proc.Info) []control.Member {
	inherited, _ := proc.Environ(root.PID)
	tree := teardown.Tree{Family: lineage{root}, Policy: s.Policy, Config: s.Config, Inherited: inherited}
	members, _ := tree.Look([]proc.ID{root.ID})
	return control.MembersOf(members)
}
