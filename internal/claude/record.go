package claude

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
)

// maxRecordSize bounds the requests that are kept for replay. Past it, the session is not parked.
const maxRecordSize = 4 << 20

// record is what the wire has shown of the session's state. It never leaves memory.
type record struct {
	session SessionID
	history
	// ranCode is true after a tool call or a slash command. Either can load a skill, or run a hook that adds rules.
	ranCode bool
	goal    bool
	// unprompted is true if a turn began before the first prompt, as an agent's initial prompt makes one.
	unprompted bool
	version    [3]int
	// obstacle says why the session cannot be restored.
	obstacle string

	initialize []byte
	replays    []replayedRequest
	// model is the host's last choice. Where a command has changed something, claude is asked for the result.
	model                                                 string
	askModel, askEffort, askAdvisor, askFast, askThinking bool
	autocompactSet, mcpSwitched                           bool
	// attempted are the commands in the prompts so far that would keep the session from parking, if claude has them.
	attempted []string
	budget    budget

	permissions permissions
}

type replayedRequest struct {
	key  string
	body object
}

func (r *record) block(cause string) {
	if r.obstacle == "" {
		r.obstacle = cause
	}
}

func (r *record) noteSession(m message) {
	if id := parseSessionID(m.Get("session_id").Str); id != "" {
		r.session = id
	}
}

func (r *record) noteVersion(m message) {
	_, _ = fmt.Sscanf(m.Get("claude_code_version").Str, "%d.%d.%d", &r.version[0], &r.version[1], &r.version[2])
}

// skipsInitialPrompt is true of a claude that does not run its agent's initial prompt when it resumes.
func (r *record) skipsInitialPrompt() bool {
	return slices.Compare(r.version[:], []int{2, 1, 358}) >= 0
}

func (r *record) modelChanged() {
	r.model, r.askModel = "", true
	r.dropFlagSetting("model")
}

// noteRequest takes a request that claude has accepted.
func (r *record) noteRequest(rule row, body, reply message) {
	r.permissions.limited = r.permissions.limited || rule.limits
	key := body.id("subtype")
	switch key {
	case "initialize":
		if r.initialize == nil {
			r.initialize = body.raw()
			r.noteVersion(reply)
			r.permissions.noteMode(reply.text("current_permission_mode"))
		} else if !bytes.Equal(r.initialize, body.raw()) {
			r.block("the host sent a second initialize request, unlike the first")
		}
		return
	case "set_model":
		r.modelChanged()
		if r.model, r.askModel = body.id("model"), false; r.model == "" {
			r.model = "default"
		}
	case "set_permission_mode":
		r.permissions.noteMode(body.text("mode"))
		r.permissions.noteMode(reply.text("mode"))
	case "rename_session":
		r.renamed = true
	}
	if rule.action != replay {
		return
	}
	if rule.per != "" {
		key += " " + body.id(rule.per)
	}
	r.addReplay(key, body)
}

// addReplay keeps only the latest of each kind, in the order in which they were last sent.
func (r *record) addReplay(key string, body message) {
	merged := object{}
	if at := slices.IndexFunc(r.replays, func(earlier replayedRequest) bool { return earlier.key == key }); at >= 0 {
		merged = maps.Clone(r.replays[at].body)
		r.replays = slices.Delete(slices.Clone(r.replays), at, at+1)
	}
	place := len(r.replays)
	switch key {
	case "mcp_set_servers":
		// Other requests name these servers.
		merged, place = body.object(), 0
	case "apply_flag_settings":
		changes := body.at("settings")
		settings := view(merged["settings"]).object()
		maps.Copy(settings, changes.object())
		merged = body.object().with("settings", encode(settings))
		r.permissions.noteFlagSettings(changes)
		r.askEffort = r.askEffort && !changes.Get("effortLevel").Exists()
		if changes.Get("model").Exists() {
			r.model, r.askModel = "", false
		}
	case "set_max_thinking_tokens":
		// A field that is left out keeps its value.
		maps.Copy(merged, body.object())
	default:
		merged = body.object()
	}
	r.replays = slices.Insert(slices.Clone(r.replays), place, replayedRequest{key, merged})
	if len(r.replays) > maxOpen || r.size() > maxRecordSize {
		r.block("the host has sent more settings than the leash records")
		r.replays = nil
	}
}

func (r *record) size() int {
	size := len(r.initialize)
	for _, one := range r.replays {
		for _, value := range one.body {
			size += len(value)
		}
	}
	return size
}

// dropReplays forgets requests that a later change, made in another way, has superseded.
func (r *record) dropReplays(key string) {
	r.replays = slices.DeleteFunc(slices.Clone(r.replays), func(one replayedRequest) bool { return one.key == key })
}

// dropFlagSetting keeps a replay from undoing a later change that was made in another way.
func (r *record) dropFlagSetting(name string) {
	r.replays = slices.Clone(r.replays)
	for at, one := range r.replays {
		if one.key == "apply_flag_settings" {
			settings := view(one.body["settings"]).object()
			delete(settings, name)
			r.replays[at].body = maps.Clone(one.body).with("settings", encode(settings))
		}
	}
}

// history is how far a session's conversation has come.
type history struct {
	// hasHistory is true once there is a conversation; prompted, once this run has added to it.
	hasHistory, prompted bool
	renamed              bool
}
