package ownership

import (
	"strings"
	"testing"

	"claude-leash/lifecycle"
)

func TestTheBuiltInListGoesByProgramAndArguments(t *testing.T) {
	// "|" separates arguments.
	for want, lines := range map[SpareReason][]string{
		SpareDaemon: {
			"tmux|new-session|-d", "tmux: server (/tmp/tmux-1000/default)", "SCREEN|-dmS|x", "/usr/bin/zellij|--server|/run/z",
			"ssh: /home/u/.ssh/cm [mux]||", "ssh|-fNM|host", "ssh|-o|ControlMaster=yes|host", "ssh-agent|-s", "gpg-agent|--daemon",
			"/usr/bin/java|-cp|x.jar|org.gradle.launcher.daemon.bootstrap.GradleDaemon|8.5", "bazel(work)|-jar|/c/A-server.jar",
			"/usr/bin/sccache", "watchman|--foreground", "git|fsmonitor--daemon|run|--detach",
		},
		SpareDesktop: {
			"/usr/lib/firefox/firefox|https://example.com", "/opt/google/chrome/chrome --no-first-run https://example.com",
			"/bin/sh|/usr/bin/xdg-open|https://example.com", "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome", "/usr/share/code/code|.",
			"xclip|-selection|clipboard", "xsel|--clipboard|--input", "/usr/bin/wl-copy",
		},
		NotSpared: {
			"", "node|tmux-mcp.js", "sh|-c|tmux new", "grep|ssh-agent", "/opt/tmux/server", "ssh|host|make", "ssh|-oMACs=x|host", "zellij|attach",
			"java|-jar|app.jar", "git|status", "sccache|gcc|a.c", "chrome|--headless=new", "chrome --remote-debugging-pipe --no-first-run",
			"chrome|--type=renderer", "firefox|-marionette", "chromedriver", "python|code", "xclip|-o", "xsel|--output", "wl-paste",
		},
	} {
		for _, line := range lines {
			if got := WhySpared(lifecycle.Policy{}, Process{Args: strings.Split(line, "|")}, false); got != want {
				t.Errorf("%s: got %q, want %q", line, got, want)
			}
		}
	}
}

func TestTheSpareList(t *testing.T) {
	policy := lifecycle.Policy{Spare: []string{"*/my-daemon *"}}
	for name, test := range map[string]struct {
		process        Process
		usual, keeping SpareReason
	}{
		"MCP server":         {Process{}, NotSpared, NotSpared},
		"pattern":            {Process{Args: []string{"/a/b/my-daemon", "--log", "/x/y"}}, SparePattern, SparePattern},
		"part of a pattern":  {Process{Args: []string{"/a/my-daemon"}}, NotSpared, NotSpared},
		"kept":               {Process{Keep: true, Attached: true}, SpareKeep, SpareKeep},
		"child of a spared":  {Process{Parent: SpareDaemon}, SpareDaemon, SpareDaemon},
		"moved task":         {Process{Background: true, Origin: OriginBash, Attached: true}, SpareBackground, SpareBackground},
		"below a tmux":       {Process{Multiplexed: true}, SpareDaemon, SpareDaemon},
		"running hook":       {Process{Origin: OriginHook, Attached: true}, NotSpared, NotSpared},
		"detached by a hook": {Process{Origin: OriginHook}, SpareHook, SpareHook},
		"running task":       {Process{Origin: OriginBash, Attached: true}, NotSpared, NotSpared},
		"leftover":           {Process{Origin: OriginBash}, NotSpared, SpareLeftover},
	} {
		if usual, keeping := WhySpared(policy, test.process, false), WhySpared(policy, test.process, true); usual != test.usual || keeping != test.keeping {
			t.Errorf("%s: got %q and, keeping leftovers, %q", name, usual, keeping)
		}
	}
}

func TestAbandonedTakesProof(t *testing.T) {
	for suspect, want := range map[Suspect]Evidence{
		{}: NoEvidence,
		{NoReader: true, Work: lifecycle.WorkTurn}:        EvidenceNoReader,
		{TerminalGone: true}:                              EvidenceTerminalGone,
		{NoReader: true, Spared: true}:                    NoEvidence,
		{FolderDeleted: true, Mode: lifecycle.Editor}:     EvidenceFolderGone,
		{FolderDeleted: true, Work: lifecycle.WorkUnseen}: NoEvidence,
		{FolderDeleted: true, Mode: lifecycle.Terminal}:   NoEvidence,
	} {
		if got := suspect.Evidence(); got != want {
			t.Errorf("%+v: got %q, want %q", suspect, got, want)
		}
	}
	for _, test := range []struct {
		orphan Orphan
		want   Evidence
	}{
		{Orphan{}, EvidenceStarterDead},
		{Orphan{Candidates: []Candidate{{}}}, NoEvidence},
		{Orphan{Candidates: []Candidate{{Elsewhere: true}}}, EvidenceStarterDead},
		{Orphan{Candidates: []Candidate{{}}, StarterKnownDead: true}, EvidenceStarterDead},
		{Orphan{Candidates: []Candidate{{Named: true, Elsewhere: true}}, StarterKnownDead: true}, NoEvidence},
	} {
		if got := test.orphan.Evidence(); got != test.want {
			t.Errorf("%+v: got %q, want %q", test.orphan, got, test.want)
		}
	}
}
