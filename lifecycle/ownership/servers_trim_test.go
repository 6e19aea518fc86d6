package ownership

import (
	"slices"
	"strings"
	"testing"
)

func TestWhatATrimEnds(t *testing.T) {
	server := func(line string, keep Stay, env ...string) Server {
		fields := strings.Fields(line)
		return Server{Command: fields[0], Args: fields[1:], Keep: keep, Env: env}
	}
	wrapper := func(script string, keep Stay) Server {
		return Server{Command: "/opt/run.sh", Script: script, Keep: keep}
	}
	running := func(line string, env ...string) TrimCandidate {
		var candidate TrimCandidate
		for below := range strings.SplitSeq(line, " > ") {
			candidate.Processes = append(candidate.Processes, &Descendant{Process: Process{Args: strings.Fields(below)}})
		}
		candidate.Env = env
		return candidate
	}
	busy := running("node a.js")
	busy.Load = Busy
	trimmed := server("node b.js", StayRestarted)
	trimmed.Trimmed = true
	ends := func(candidate int) Verdict { return Verdict{Candidate: candidate} }
	used, lookalike, unmatched := Verdict{Stay: StayUsed}, Verdict{Stay: StayLookalike}, Verdict{Stay: StayUnmatched}

	for name, c := range map[string]struct {
		servers []Server
		running []TrimCandidate
		want    []Verdict
	}{
		"launchers": {
			[]Server{server("npx -y @x/a@1 --ro /srv", ""), server("uvx mcp-time", ""), server("python3 -m b", ""), server("/opt/c", ""), server("env A=1 node d.js", "")},
			[]TrimCandidate{running("node d.js"), running("/bin/sh /opt/c"), running("/x/Python -m b"), running("/bin/uv tool uvx mcp-time"), running("npm exec @x/a@1 --ro /srv")},
			[]Verdict{ends(4), ends(3), ends(2), ends(1), ends(0)},
		},
		"a flag tells two apart": {
			[]Server{server("npx a", StayUsed), server("npx a --headless", "")},
			[]TrimCandidate{running("npm exec a --headless"), running("npm exec a")}, []Verdict{used, ends(0)},
		},
		"a variable tells two apart": {
			[]Server{server("node a.js", StayUsed), server("node a.js", "", "DB=test")},
			[]TrimCandidate{running("node a.js"), running("node a.js", "DB=test")}, []Verdict{used, ends(1)},
		},
		"the variable has changed in the settings": {
			[]Server{server("node a.js", StayUsed, "DB=new"), server("node a.js", "")},
			[]TrimCandidate{running("node a.js", "DB=old"), running("node a.js")}, []Verdict{used, lookalike},
		},
		"twins, both unused": {
			[]Server{server("node a.js", ""), server("node a.js", "")}, []TrimCandidate{running("node a.js"), running("node a.js")}, []Verdict{ends(0), ends(1)},
		},
		"twins, one used": {
			[]Server{server("node a.js", ""), server("node a.js", StayUsed)}, []TrimCandidate{running("node a.js"), running("node a.js")}, []Verdict{lookalike, used},
		},
		"twins, one busy": {
			[]Server{server("node a.js", ""), server("node a.js", "")}, []TrimCandidate{running("node a.js"), busy}, []Verdict{lookalike, lookalike},
		},
		"a wrapper has replaced itself": {
			[]Server{wrapper(`exec node "$HERE/a.js" --key "$KEY"`, ""), server("node b.js", StayUsed)},
			[]TrimCandidate{running("node b.js"), running("node /opt/a.js --key k")}, []Verdict{ends(1), used},
		},
		"a used wrapper has become another's twin": {
			[]Server{wrapper(`exec $SERVER`, StayUsed), server("node a.js", "")}, []TrimCandidate{running("node a.js"), running("node a.js")}, []Verdict{used, lookalike},
		},
		"and that other has crashed": {
			[]Server{wrapper(`exec $SERVER`, StayUsed), server("node a.js", "")}, []TrimCandidate{running("node a.js")}, []Verdict{used, lookalike},
		},
		"a used wrapper has become something else": {
			[]Server{wrapper(`exec $SERVER`, StayUsed), server("node a.js", "")}, []TrimCandidate{running("node z.js"), running("node a.js")}, []Verdict{used, ends(1)},
		},
		"a trimmed server is not missed": {
			[]Server{trimmed, server("node a.js", "")}, []TrimCandidate{running("node a.js")}, []Verdict{{Stay: StayEnded}, ends(0)},
		},
		"a language server is no crashed server": {
			[]Server{server("some-server --stdio", "")}, []TrimCandidate{running("node /bin/language-server --stdio")}, []Verdict{unmatched},
		},
		"an argument is no command": {
			[]Server{server("/opt/notes", "")}, []TrimCandidate{running("node other.js notes")}, []Verdict{unmatched},
		},
		"a container": {
			[]Server{server("/opt/run.sh", "")}, []TrimCandidate{running("/bin/sh /opt/run.sh > docker run -i image")}, []Verdict{{Stay: StayOutside}},
		},
	} {
		if got := PlanTrim(c.servers, c.running); !slices.Equal(got, c.want) {
			t.Errorf("%s: got %v, want %v", name, got, c.want)
		}
	}
}
