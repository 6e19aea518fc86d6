package integration

import (
	"os"
	"strings"
	"testing"

	"claude-leash/integration/rig"
)

// parkingBox makes a sandbox whose sessions park as soon as they are quiet.
func parkingBox(t *testing.T, claude rig.Claude) *rig.Sandbox {
	t.Helper()
	box := rig.New(t, claude)
	box.Set("idle_timeout", "100ms")
	return box
}

// whileParking runs a parallel subtest in a parkingBox of its own.
func whileParking(t *testing.T, name string, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, parkingBox(t, claude))
	})
}

// lastNews returns the newest record of a state or an end in the leash's log.
func lastNews(box *rig.Sandbox) (news rig.Message) {
	log, _ := os.ReadFile(box.LogPath()) // it may not be there yet
	for line := range strings.Lines(string(log)) {
		record := rig.Message(line)
		if event := record.Get("event").Str; event == "start" || event == "state" || event == "end" {
			news = record
		}
	}
	return news
}

// awaitParked waits until the sandbox's one session is parked, and fails at once if it will not be.
func awaitParked(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	// An obstacle from before may have ended since.
	earlier := lastNews(box)
	rig.Eventually(t, "the session to be parked", func() bool {
		news := lastNews(box)
		if news.Get("event").Str == "end" || news.Get("why").Str != "" && news != earlier {
			t.Fatalf("the session does not park: %s", news)
		}
		return news.Get("state").Str == "parked"
	})
}

// awaitObstacle waits until the leash has found that it cannot park the session, for a reason with these words.
func awaitObstacle(t *testing.T, box *rig.Sandbox, words string) {
	t.Helper()
	rig.Eventually(t, "the obstacle "+words, func() bool {
		log, _ := os.ReadFile(box.LogPath())
		return strings.Contains(string(log), words)
	})
}

// openParked returns a session that has had one turn and is parked.
func openParked(t *testing.T, box *rig.Sandbox, launch rig.Launch) (host *rig.Host, session string) {
	t.Helper()
	host = box.Open(launch, "hello")
	session = host.Result().SessionID()
	awaitParked(t, box)
	return host, session
}

func ruleUpdate(kind, behavior, tool, content string) rig.Object {
	rule := rig.Object{"toolName": tool}
	if content != "" {
		rule["ruleContent"] = content
	}
	return rig.Object{"type": kind, "behavior": behavior, "destination": "session", "rules": []rig.Object{rule}}
}

func folderUpdate(kind, path string) rig.Object {
	return rig.Object{"type": kind, "destination": "session", "directories": []string{path}}
}

// updatePermissions runs a turn in which the host answers a question with these updates.
func updatePermissions(box *rig.Sandbox, host *rig.Host, updates ...rig.Object) {
	host.Prompt(rig.UseTool("Write", rig.Object{"file_path": box.Path("outside", "note"), "content": "text"}))
	host.Allow(host.Await(rig.KindQuestion), updates...)
	host.Result()
}
