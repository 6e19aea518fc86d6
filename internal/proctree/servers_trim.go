package proctree

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/sys/proc"
	"claude-leash/lifecycle/ownership"
)

// planTimeout keeps a dead mount from holding up a trim, which then ends nothing.
const planTimeout = time.Second

// ServerTrim is what a trim did with one server.
type ServerTrim struct {
	Name string
	// Stay is why it still runs. Without one it was ended, as Result tells.
	Stay ownership.Stay
	Result
}

// Trim ends each of the servers that is provably unused and not busy, with what is below it.
//
// proceed is asked before the first signal, and again and again after it. If it refuses at once, nothing is ended and
// Trim returns nil, as it does when the tree cannot be read. If it refuses later, the servers lose the rest of their
// grace: a call fails if it reaches one that is still exiting.
func (t *Tree) Trim(claudes []proc.ID, servers []ownership.Server, proceed func() bool) []ServerTrim {
	members, _, err := t.classify(scanOptions{claudes: claudes})
	if err != nil || slices.ContainsFunc(members, func(member Member) bool { return member.state != imageRead }) {
		return nil
	}
	running := ownership.RunningServers(evidenceOf(members))
	candidates, read := bounded.Call(planTimeout, func() []ownership.TrimCandidate { return t.candidates(running) })
	if !read || !proceed() {
		return nil
	}
	verdicts := ownership.PlanTrim(servers, candidates)
	trims := bounded.Map(verdicts, func(verdict ownership.Verdict) ServerTrim {
		if verdict.Stay != "" {
			return ServerTrim{Stay: verdict.Stay}
		}
		return ServerTrim{Result: t.endServer(claudes, candidates[verdict.Candidate].RunningServer, proceed)}
	})
	for i := range trims {
		trims[i].Name = servers[i].Name
	}
	return trims
}

func (t *Tree) candidates(running []ownership.RunningServer) (candidates []ownership.TrimCandidate) {
	for i, load := range t.servers.read(running, endpointsOf(running)) {
		if server := running[i]; !server.Orphan {
			env, _ := proc.Environ(server.Top().ID.PID)
			candidates = append(candidates, ownership.TrimCandidate{RunningServer: server, Env: env, Load: load, FilesGone: slices.ContainsFunc(server.Processes, filesGone)})
		}
	}
	return candidates
}

var scriptExtensions = []string{".js", ".mjs", ".cjs", ".ts", ".py", ".rb", ".sh", ".jar"}

// filesGone finds a program or a script that has been deleted since it was started, as by a plugin's update.
func filesGone(process *ownership.Descendant) bool {
	folder, _ := proc.WorkingDir(process.ID.PID)
	for i, path := range process.Args {
		isProgram := i == 0 && filepath.IsAbs(path)
		isScript := i == 1 && slices.Contains(scriptExtensions, filepath.Ext(path))
		if !isProgram && !isScript {
			continue
		}
		if !filepath.IsAbs(path) {
			path = filepath.Join(folder.Path, path)
		}
		if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
			return true
		}
	}
	return false
}

func (t *Tree) endServer(claudes []proc.ID, server ownership.RunningServer, keepsGrace func() bool) Result {
	d := t.newTeardown(claudes, false)
	d.selects = func(member Member) bool { return member.evidence.ID == server.Top().ID }
	d.keepsGrace = keepsGrace
	return d.finish(ownership.DescendantGrace, nil)
}

// FindServers returns the pid of each server in a scan, or zero. Of servers that cannot be told apart, any can get any pid.
func FindServers(members []Member, servers []ownership.Server) []int {
	if len(servers) == 0 {
		return nil
	}
	pids := make([]int, len(servers))
	running := slices.DeleteFunc(ownership.RunningServers(evidenceOf(members)), func(server ownership.RunningServer) bool { return server.Orphan })
	matches, _ := bounded.Call(readTimeout, func() [][]int { return ownership.MatchServers(servers, launchesOf(running)) })
	for i, match := range matches {
		if at := slices.IndexFunc(match, func(server int) bool { return pids[server] == 0 }); at >= 0 {
			pids[match[at]] = running[i].Top().ID.PID
		}
	}
	return pids
}
