package steps

import (
	"os"
	"strings"
	"testing"

	"claude-leash/integration/rig"
)

// ParkingBox makes a sandbox whose sessions park as soon as they are quiet.
func ParkingBox(t *testing.T, claude rig.Claude) *rig.Sandbox {
	t.Helper()
	box := rig.New(t, claude)
	box.Set("idle_timeout", "100ms")
	return box
}

// WhileParking runs a parallel subtest in a parkingBox of its own.
func WhileParking(t *testing.T, name string, claude rig.Claude, test func(*testing.T, *rig.Sandbox)) {
	t.Run(name, func(t *testing.T) {
		t.Parallel()
		test(t, ParkingBox(t, claude))
	})
}

// LastNews returns the newest record of a state or an end in the leash's log.
func LastNews(box *rig.Sandbox) (news rig.Message) {
	log, _ := os.ReadFile(box.LogPath()) // it may not be there yet
	for line := range strings.Lines(string(log)) {
		record := rig.Message(line)
		if event := record.Get("event").Str; event == "start" || event == "state" || event == "end" {
			news = record
		}
	}
	return news
}

// AwaitParked waits until the sandbox's one session is parked, and fails at once if it will not be.
func AwaitParked(t *testing.T, box *rig.Sandbox) {
	t.Helper()
	// An obstacle from before may have ended since.
	earlier := LastNews(box)
	rig.Eventually(t, "the session to be parked", func() bool {
		news := LastNews(box)
		if news.Get("event").Str == "end" || news.Get("why").Str != "" && news != earlier {
			t.Fatalf("the session does not park: %s", news)
		}
		return news.Get("state").Str == "parked"
	})
}

// AwaitObstacle waits until the leash has found that it cannot park the session, for a reason with these words.
func AwaitObstacle(t *testing.T, box *rig.Sandbox, words string) {
	t.Helper()
	rig.Eventually(t, "the obstacle "+words, func() bool {
		log, _ := os.ReadFile(box.LogPath())
		return strings.Contains(string(log), words)
	})
}

// OpenParked returns a session that has had one turn and is parked.
func OpenParked(t *testing.T, box *rig.Sandbox, launch rig.Launch) (host *rig.Host, session string) {
	t.Helper()
	host = box.Open(launch, "hello")
	session = host.Result().SessionID()
	AwaitParked(t, box)
	return host, session
}

func SendTo(host *rig.Host, to, text string) {
	host.Ask(rig.UseTool("SendMessage", rig.Object{"to": to, "message": text, "summary": "a note"}))
}

func AwaitPSField(t *testing.T, box *rig.Sandbox, field, why string) {
	t.Helper()
	rig.Eventually(t, "ps to say "+why, func() bool { return rig.Message(box.Verb("ps", "--json").Stdout).Get("0."+field).Str == why })
}

var YearlyCron = rig.UseTool("CronCreate", rig.Object{"cron": "0 0 1 1 *", "prompt": "happy new year", "recurring": true})
