package integration

import (
	"cmp"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// A play is one performance of a script: by the bare claude, or under a leash that parks at each pause.
type play struct {
	*rig.Sandbox
	t    *testing.T
	bare bool
}

func (p play) pause() {
	p.t.Helper()
	if !p.bare {
		awaitParked(p.t, p.Sandbox)
	}
}

// A wireScript pauses before every step, or a busy machine would choose where it parks.
type wireScript struct {
	sdk, argsInEnv bool
	args           []string
	env            rig.Env
	initialize     rig.Object
	steps          []wireStep
}

type wireStep struct {
	// name is the request or the command that the step uses, if any.
	name string
	do   func(play, *rig.Host)
	// unparked leaves out the pause, where the session must stay awake.
	unparked bool
}

func (s wireStep) atOnce() wireStep {
	s.unparked = true
	return s
}

func says(prompt rig.Prompt) wireStep {
	return wireStep{name: strings.Fields(string(prompt))[0], do: func(_ play, host *rig.Host) { host.Ask(prompt) }}
}

func calls(subtype string, fields rig.Object) wireStep {
	return wireStep{name: subtype, do: func(_ play, host *rig.Host) { host.Call(subtype, fields) }}
}

func grants(updates ...rig.Object) wireStep {
	return wireStep{do: func(p play, host *rig.Host) { updatePermissions(p.Sandbox, host, updates...) }}
}

func staysAwake(reason string) wireStep {
	return wireStep{unparked: true, do: func(p play, _ *rig.Host) {
		if !p.bare {
			awaitObstacle(p.t, p.Sandbox, reason)
		}
	}}
}

func (s wireScript) perform(p play) *rig.Run {
	program := p.Program(rig.Launch{Bare: p.bare, SDK: s.sdk, Args: s.args, Env: s.env})
	if s.argsInEnv {
		program.Env = program.Env.With(rig.Env{"CLAUDE_CODE_ARGS_FROM_ENV": spec.JSON(program.Argv[1:])})
		program.Argv = []string{program.Argv[0], "--args-from-env"}
	}
	release := p.TakeStartSlot()
	host := &rig.Host{Run: p.Spawn(program)}
	host.Call("initialize", s.initialize)
	release()
	for _, next := range s.steps {
		if !next.unparked {
			p.pause()
		}
		next.do(p, host)
	}
	host.CloseInput()
	host.Wait()
	return host.Run
}

// wantSameWhenParked performs a script both ways, and compares all that the API, the host and the disk got.
func wantSameWhenParked(t *testing.T, perform func(play) *rig.Run) {
	var api, host, disk [2][]string
	for i, bare := range []bool{true, false} {
		box := parkingBox(t, rig.Real)
		run := perform(play{box, t, bare})
		api[i], host[i] = anonymous(box, apiFacts(box.API.Turns())), anonymous(box, hostFacts(run.Messages()))
		disk[i] = diskFacts(box)
		wantNoNotice(t, run.Stderr())
	}
	wantSameFacts(t, "the API", api[0], api[1])
	wantSameFacts(t, "the host", host[0], host[1])
	wantSameFacts(t, "the disk", disk[0], disk[1])
}

func wantSameFacts(t *testing.T, receiver string, bare, parked []string) {
	t.Helper()
	for i := range max(len(bare), len(parked)) {
		if i >= min(len(bare), len(parked)) || bare[i] != parked[i] {
			t.Errorf("what %s got differs at fact %d\nbare:   %.900q\nparked: %.900q", receiver, i, bare[i:min(i+3, len(bare))], parked[i:min(i+3, len(parked))])
			return
		}
	}
}

// uncompared begins the ID of a request that a script repeats until claude has caught up.
const uncompared = "uncompared-"

// These are the differences that docs/parking.md lists.
var (
	changedFields = regexp.MustCompile(`\.(pid|messaging_socket_path|result_index|(decision_reason|ask)_rule_source)$|` +
		`\.modelUsage\..*\.(canonicalModel|provider|costBasis)$|` +
		`\.(permission_decision|rules\.\w+|trusted_directories\.additional)\.source$`)
	// modelNote is how claude tells the model of a set_model. A park before the next prompt drops it.
	modelNote = regexp.MustCompile(`^<(local-command-caveat>|command-name>/model<|local-command-stdout>Set model)`)
	// budgetFigures are the cap and what has been spent of it. What remains is compared.
	budgetFigures = regexp.MustCompile(`(USD budget:) \$[0-9.e-]+/\$[0-9.e-]+(; \$[0-9.]{0,8})[0-9]*|(maximum budget) \(\$[0-9.]+\)`)
)

// These differ between any two runs.
var (
	times       = regexp.MustCompile(`(_ms|\.timestamp|\.written_at)$`)
	randomWords = regexp.MustCompile(`[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(toolu|msg)_\w{26}|[0-9a-f]{64}|/plans/[a-z-]+|"at":"[^"]+"`)
)

// flatten gives one line for each value in a JSON document.
func flatten(path string, value gjson.Result) (facts []string) {
	switch {
	case changedFields.MatchString(path), times.MatchString(path), modelNote.MatchString(value.Get("text").Str):
	case value.IsArray():
		for _, item := range value.Array() {
			facts = append(facts, flatten(path, item)...)
		}
	case value.IsObject():
		members := value.Map()
		for _, name := range slices.Sorted(maps.Keys(members)) {
			facts = append(facts, flatten(path+"."+name, members[name])...)
		}
	default:
		facts = []string{path + " = " + budgetFigures.ReplaceAllString(value.Raw, "$1$3")}
	}
	return facts
}

func apiFacts(requests []rig.Message) (facts []string) {
	for _, request := range requests {
		facts = append(facts, flatten("request", gjson.Parse(string(request)))...)
	}
	return facts
}

// hostFacts goes as far as the last result, kind by kind: claude does not order its notices against its replies.
func hostFacts(messages []rig.Message) (facts []string) {
	for !messages[len(messages)-1].Is(rig.KindResult) {
		messages = messages[:len(messages)-1]
	}
	kind := func(m rig.Message) string { return m.Get("type").Str + "/" + m.Get("subtype").Str }
	slices.SortStableFunc(messages, func(a, b rig.Message) int { return cmp.Compare(kind(a), kind(b)) })
	for _, message := range messages {
		if !strings.HasPrefix(message.Get("response.request_id").Str, uncompared) {
			facts = append(facts, flatten(kind(message), gjson.Parse(string(message)))...)
		}
	}
	return facts
}

// diskFacts are the user's files and settings, where the transcripts are, and the name and colour that they record last.
func diskFacts(box *rig.Sandbox) (facts []string) {
	for _, root := range []string{box.Project, box.Path("shared"), box.Path("outside"), filepath.Join(box.Config, "settings.json"), filepath.Join(box.Config, "projects")} {
		_ = filepath.WalkDir(root, func(path string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Name() == ".git" && entry.IsDir() {
				return fs.SkipDir
			}
			content, _ := os.ReadFile(path) // a folder has none
			if text := string(content); strings.HasSuffix(path, ".jsonl") {
				facts = append(facts, path+" = "+lastValue(text, "customTitle")+lastValue(text, "agentColor"))
			} else if !entry.IsDir() || !strings.HasPrefix(path, box.Config) {
				facts = append(facts, path+" = "+text)
			}
			return nil
		})
	}
	facts = anonymous(box, facts)
	slices.Sort(facts)
	return facts
}

func lastValue(lines, field string) (value string) {
	for line := range strings.Lines(lines) {
		value = cmp.Or(gjson.Get(line, field).Raw, value)
	}
	return value
}

// anonymous takes out what differs between any two sandboxes.
func anonymous(box *rig.Sandbox, facts []string) []string {
	dashed := func(path string) string { return filepath.Base(spec.TranscriptDir("", path)) }
	places := strings.NewReplacer(box.Root, "ROOT", dashed(box.Root), "ROOT", box.API.URL, "API")
	for i, fact := range facts {
		facts[i] = randomWords.ReplaceAllString(places.Replace(fact), "ID")
	}
	return facts
}
