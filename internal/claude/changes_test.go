package claude

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

// A terminalRun writes a transcript a second at a time, and presses keys in between.
type terminalRun struct {
	t      *testing.T
	around Surroundings
	now    time.Time
	signs  TerminalSigns
}

func (r *terminalRun) tick() time.Time {
	r.now = r.now.Add(time.Second)
	return r.now
}

func (r *terminalRun) write(format string, texts ...any) {
	for i, text := range texts {
		texts[i], _ = json.Marshal(text)
	}
	path := r.around.Config.Join("projects", "p", string(r.around.Session)+".jsonl")
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	file, err := os.OpenFile(path, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		r.t.Fatal(err)
	}
	defer file.Close()
	fmt.Fprintf(file, `{"timestamp":%q,%s}`+"\n", r.tick().Format(time.RFC3339Nano), fmt.Sprintf(format, texts...))
}

func (r *terminalRun) user(text string) { r.write(`"type":"user","message":{"content":%s}`, text) }

func (r *terminalRun) command(name, args, output string) {
	r.user("<command-name>" + name + "</command-name><command-args>" + args + "</command-args>")
	r.user("<local-command-stdout>" + output + "</local-command-stdout>")
}

func (r *terminalRun) turn(model string) {
	r.user("hello")
	r.write(`"type":"assistant","effort":"low","message":{"model":%s}`, model)
}

func (r *terminalRun) press(keys ...Key) {
	for _, key := range keys {
		r.signs.Shortcuts.Note(key, r.tick())
	}
}

func (r *terminalRun) useSkill(file string) {
	folder := r.t.TempDir()
	if err := os.WriteFile(filepath.Join(folder, "SKILL.md"), []byte(file), 0o600); err != nil {
		r.t.Fatal(err)
	}
	r.write(`"type":"user","isMeta":true,"message":{"content":[{"text":%s}]}`, "Base directory for this skill: "+folder+"\n\ntext")
}

func TestWhatATerminalSessionHasChangedIsRestoredOrKeepsItAwake(t *testing.T) {
	picker := Key{Char: 'p', Alt: true}
	for name, test := range map[string]struct {
		play           func(*terminalRun)
		args, obstacle string
	}{
		"nothing":           {func(r *terminalRun) { r.turn("first") }, "--model first", ""},
		"a named model":     {func(r *terminalRun) { r.command("/model", "second", "Set model to `Second`") }, "--model=second", ""},
		"a cancelled model": {func(r *terminalRun) { r.command("/model", "", "Kept model as `First`") }, "--model first", ""},
		"a picked model":    {func(r *terminalRun) { r.turn("first"); r.command("/model", "", "Set model to `Second`") }, "", "next answer"},
		"a picked model that has answered": {
			func(r *terminalRun) { r.command("/model", "", "Set model to `Second`"); r.turn("second") }, "--model=second --effort=low", ""},
		"the picker's key":         {func(r *terminalRun) { r.turn("first"); r.press(picker) }, "", "next answer"},
		"the picker's key, a turn": {func(r *terminalRun) { r.press(picker); r.turn("second") }, "--model=second", ""},
		"an effort":                {func(r *terminalRun) { r.command("/effort", "", "Set effort level to max (once)") }, "--effort=max", ""},
		"a folder": {
			func(r *terminalRun) {
				r.command("/add-dir", "../x", "Added \x1b[1m/a b\x1b[22m as a working directory")
			}, "--add-dir=/a b", ""},
		"a rewind":           {func(r *terminalRun) { r.turn("first"); r.press(KeyEscape, KeyEscape, Key{}, KeyEnter) }, "", "rewound"},
		"a rewind, a prompt": {func(r *terminalRun) { r.press(KeyEscape, KeyEscape, KeyEnter); r.turn("first") }, "--model first", ""},
		"an unknown command": {func(r *terminalRun) { r.command("/novel", "", "") }, "", "/novel"},
		"an earlier run's":   {func(r *terminalRun) { r.now = r.now.Add(-time.Hour); r.command("/novel", "", "") }, "--model first", ""},
		"a plain skill":      {func(r *terminalRun) { r.useSkill("---\nname: x\n---\nhooks: in the text") }, "--model first", ""},
		"a skill with hooks": {func(r *terminalRun) { r.useSkill("\ufeff---\r\nname: x\r\nhooks:\r\n---\r\n") }, "", "hooks"},
		"no transcript":      {func(r *terminalRun) { r.signs.Shortcuts.NoteText(); r.press(KeyEnter) }, "", "transcript"},
		"no mode on screen":  {func(r *terminalRun) { r.signs.UI = UI{} }, "", "permission mode"},
		"a moved session":    {func(r *terminalRun) { r.signs.Entry.Viewer = true }, "", "background"},
	} {
		t.Run(name, func(t *testing.T) {
			around := Surroundings{Config: ConfigFolder(t.TempDir()), Session: "session", LaunchFolder: "/"}
			transcript := NewTranscript(around.Config)
			run := &terminalRun{t: t, around: around, now: time.Now(), signs: TerminalSigns{UI: UI{PermissionMode: modePlan}}}
			test.play(run)
			plan, err := Parse([]string{"claude", "--model", "first"}).PlanTerminal(transcript.TerminalState(run.signs, around), around)
			if test.obstacle != "" || err != nil {
				if err == nil || test.obstacle == "" || !strings.Contains(err.Error(), test.obstacle) {
					t.Fatalf("the obstacle is %v, want %q", err, test.obstacle)
				}
				return
			}
			argv, _, _ := plan.Command(nil)
			if !strings.Contains(strings.Join(argv, " "), test.args) || !slices.Contains(argv, "--permission-mode=plan") {
				t.Errorf("the arguments are %q, want %s and plan mode", argv, test.args)
			}
		})
	}
}
