package transcript

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"claude-leash/internal/claude"
)

const firstID = "11111111-1111-4111-8111-111111111111"

const day = 24 * time.Hour

var transcriptStart = time.UnixMilli(1_800_000_000_000)

func stamped(after time.Duration, fields string) string {
	return fmt.Sprintf(`{%s,"timestamp":%q}`+"\n", fields, transcriptStart.Add(after).UTC().Format(time.RFC3339Nano))
}

// recordedTool is a call of a tool and its result, at the start.
func recordedTool(name, input, result string) string {
	return stamped(0, `"message":{"content":[{"id":"t","input":`+input+`,"name":"`+name+`","type":"tool_use"}]},"type":"assistant"`) +
		stamped(0, `"type":"user","message":{"content":[{"tool_use_id":"t","type":"tool_result"}]},"toolUseResult":`+result)
}

func recordedPrompt(after time.Duration, text string) string {
	return stamped(after, fmt.Sprintf(`"type":"user","message":{"content":%q}`, text))
}

var (
	recordedCron     = recordedTool("CronCreate", `{}`, `{"id":"c","recurring":true,"nextFireAt":1800000060000,"maxAgeMs":2592000000}`)
	recordedDeletion = recordedTool("CronDelete", `{"id":"c"}`, `{"id":"c"}`)
)

// transcriptFixture is a reader with the files that it reads.
type transcriptFixture struct {
	*Reader
	t *testing.T
}

func newTranscriptFixture(t *testing.T) transcriptFixture {
	return transcriptFixture{NewReader(claude.ConfigFolder(t.TempDir())), t}
}

func (f transcriptFixture) check(err error) {
	f.t.Helper()
	if err != nil {
		f.t.Fatal(err)
	}
}

func (f transcriptFixture) pathOf(project string, session claude.SessionID) string {
	path := f.tail.config.Join("projects", project, string(session)+".jsonl")
	f.check(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (f transcriptFixture) add(session claude.SessionID, text string) {
	file, err := os.OpenFile(f.pathOf("project", session), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	f.check(err)
	defer file.Close()
	_, err = file.WriteString(text)
	f.check(err)
}

// read reports whether a schedule is pending so long after the start.
func (f transcriptFixture) read(session claude.SessionID, after time.Duration) bool {
	f.t.Helper()
	if !f.update(session) {
		f.t.Fatal("the transcript was not read to its end")
	}
	return f.work(transcriptStart.Add(after)) != 0
}

func TestTheSchedulesThatATranscriptShows(t *testing.T) {
	once := recordedTool("CronCreate", `{}`, `{"id":"c","recurring":false,"nextFireAt":1800003600000}`)
	wakeUp := func(at string) string { return recordedTool("ScheduleWakeup", `{}`, `{"scheduledFor":`+at+`}`) }
	overlong := recordedPrompt(0, strings.Repeat("x", 3*maxTranscriptLine))
	for name, test := range map[string]struct {
		records string
		after   time.Duration
		want    bool
	}{
		"no transcript":                     {"", 0, false},
		"a cron within its stated age":      {recordedCron, 30 * day, true},
		"a cron past its stated age":        {recordedCron, 32 * day, false},
		"a cron that never ends":            {recordedTool("CronCreate", `{}`, `{"id":"c","recurring":true,"maxAgeMs":0}`), 900 * day, true},
		"a cron first due after its age":    {recordedTool("CronCreate", `{}`, `{"id":"c","recurring":true,"maxAgeMs":1,"nextFireAt":1810000000000}`), 99 * day, true},
		"an old claude's cron":              {recordedTool("CronCreate", `{}`, `{"id":"c","recurring":true}`), 7 * day, true},
		"an old claude's expired cron":      {recordedTool("CronCreate", `{}`, `{"id":"c","recurring":true}`), 9 * day, false},
		"a deleted cron":                    {recordedCron + recordedDeletion, 0, false},
		"a refused cron":                    {strings.Replace(recordedCron, `"type":"tool_result"`, `"is_error":true`, 1), 0, false},
		"a cron that a prompt quotes":       {recordedPrompt(0, recordedCron), 0, false},
		"a single run, after a prompt":      {once + recordedPrompt(time.Minute, "hello"), 59 * time.Minute, true},
		"a single run that is late":         {once + recordedPrompt(time.Hour, "<command-name>/cost</command-name>"), 61 * time.Minute, true},
		"a single run that has fired":       {once + recordedPrompt(time.Hour, "now"), time.Hour, false},
		"a single run that was missed":      {once, day, false},
		"the later of two wake-ups":         {wakeUp("1800003600000") + wakeUp("1800000060000"), 59 * time.Minute, true},
		"a cancelled wake-up":               {wakeUp("1800003600000") + wakeUp("0"), 0, false},
		"a cron among damaged lines":        {"{\"type\":\"user\",\"mess\n\x00\x00\n\n" + recordedCron + "{", 0, true},
		"a cron between overlong lines":     {overlong + recordedCron + overlong, 0, true},
		"a cron in a file that has CRLF":    {strings.ReplaceAll(recordedCron, "\n", "\r\n"), 0, true},
		"a cron that ends an overlong line": {strings.Repeat(" ", maxTranscriptLine) + recordedCron, 0, false},
	} {
		t.Run(name, func(t *testing.T) {
			whole, pieces := newTranscriptFixture(t), newTranscriptFixture(t)
			whole.add(firstID, test.records)
			for rest, size := test.records, len(test.records)/23+1; rest != ""; rest = rest[min(size, len(rest)):] {
				pieces.add(firstID, rest[:min(size, len(rest))])
				pieces.read(firstID, 0)
			}
			if atOnce, inPieces := whole.read(firstID, test.after), pieces.read(firstID, test.after); atOnce != test.want || inPieces != test.want {
				t.Errorf("scheduled: %v at once and %v in pieces, want %v", atOnce, inPieces, test.want)
			}
		})
	}
}

func TestATranscriptIsReadOnlyOnce(t *testing.T) {
	f := newTranscriptFixture(t)
	f.add(firstID, strings.Repeat("\n", len(recordedCron)+markSize))
	f.read(firstID, 0)
	f.check(os.WriteFile(f.pathOf("project", firstID), []byte(recordedCron+strings.Repeat("\n", markSize+1)), 0o600))
	if f.read(firstID, 0) {
		t.Error("bytes were read for a second time")
	}
}

func TestATranscriptIsFollowedWhenItMovesOrIsRewritten(t *testing.T) {
	padding := strings.Repeat("\n", 2*len(recordedCron))
	for name, change := range map[string]func(f transcriptFixture, path string){
		"moved": func(f transcriptFixture, path string) {
			f.add(firstID, recordedCron)
			f.check(os.Rename(path, f.pathOf("worktree", firstID)))
		},
		"shortened": func(f transcriptFixture, path string) { f.check(os.WriteFile(path, []byte(recordedCron), 0o600)) },
		"replaced": func(f transcriptFixture, path string) {
			f.check(os.WriteFile(path+".new", []byte(recordedCron+padding), 0o600))
			f.check(os.Rename(path+".new", path))
		},
	} {
		f := newTranscriptFixture(t)
		f.add(firstID, padding)
		f.read(firstID, 0)
		if change(f, f.pathOf("project", firstID)); !f.read(firstID, 0) {
			t.Errorf("%s: the cron was missed", name)
		}
	}
}

func TestOnlySchedulesOutliveAChangeOfSession(t *testing.T) {
	const cleared = "after-clear"
	f := newTranscriptFixture(t)
	f.read(firstID, 0)
	f.add(firstID, recordedCron)
	if scheduled := f.read(cleared, 0); !scheduled || f.Used() {
		t.Errorf("after the change: scheduled %v, used %v", scheduled, f.Used())
	}
	if f.add(cleared, recordedDeletion); f.read(cleared, 0) {
		t.Error("the cron outlived its deletion")
	}
}

func TestTheUsersTitleWinsOverClaudes(t *testing.T) {
	f := newTranscriptFixture(t)
	for _, step := range [][2]string{
		{`{"type":"ai-title","aiTitle":"guessed"}`, "guessed"},
		{`{"type":"custom-title","customTitle":"chosen"}`, "chosen"},
		{`{"type":"ai-title","aiTitle":"guessed again"}`, "chosen"},
	} {
		if f.add(firstID, step[0]+"\n"); Title(f.tail.config, firstID) != step[1] {
			t.Errorf("after %s the title is %q", step[0], Title(f.tail.config, firstID))
		}
	}
}
