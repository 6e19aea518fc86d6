package claude

import (
	"encoding/json"
	"slices"
	"strings"
)

const (
	modePlan   = "plan"
	modeBypass = "bypassPermissions"
	// maxGrantsSize stays below what every system allows for a command line, and for one word of it.
	maxGrantsSize = 100 << 10
)

// permissions is what the wire has shown of them.
type permissions struct {
	// mode is in force; beforePlan is where leaving plan mode leads.
	mode, beforePlan string
	// updated is true once the host has changed rules that live only in claude's memory.
	updated bool
	// limited is true once the host has taken away something that its own resume would give back.
	limited bool
	// carried is what the running claude was woken with.
	carried grants
}

// grants are the rules and directories that live only in claude's memory.
type grants struct {
	// allow and deny go by argument, which cannot say every rule; ask, denyBySettings and folders go by
	// apply_flag_settings. Not by --settings: that would move the folder to which the host's path rules are relative.
	allow, deny         []string
	ask, denyBySettings []string
	// launchFolders came by --add-dir, which also loads their skills; folders only give access.
	launchFolders, folders []string
	// fromSession are those among allow that the session had added.
	fromSession []string
}

func (p *permissions) noteMode(mode string) (changed bool) {
	if mode == "" || mode == p.mode {
		return false
	}
	if mode == modePlan {
		p.beforePlan = p.mode
	}
	p.mode = mode
	return true
}

func (p *permissions) noteFlagSettings(settings message) {
	p.limited = p.limited || len(settings.items("permissions.deny")) > 0 || len(settings.items("permissions.ask")) > 0
}

// updatePaths are where a permission answer and a hook's reply hold their changes.
var updatePaths = [...]string{"response.response.updatedPermissions", "response.response.hookSpecificOutput.decision.updatedPermissions"}

func inMemory(source string) bool { return source == "session" || source == "cliArg" }

// noteAnswer returns why the session can no longer be restored, if the answer gives a reason.
func (p *permissions) noteAnswer(answer message) (obstacle string) {
	for _, path := range updatePaths {
		for _, update := range answer.items(path) {
			switch kind := update.kind(); {
			case kind == "removeDirectories":
				p.limited = true
				obstacle = "a directory was taken away, and a new claude would have it again"
			case kind == "setMode", !inMemory(update.Get("destination").Str):
			default:
				p.updated = true
				behavior := update.Get("behavior").Str
				p.limited = p.limited || kind != "removeRules" && (behavior == "deny" || behavior == "ask") && len(update.items("rules")) > 0
			}
		}
	}
	return obstacle
}

// read sorts a reply to list_permission_rules. The obstacle names a rule that no argument can say.
func (p *permissions) read(state message) (g grants, limited bool, obstacle string) {
	g = grants{ask: p.carried.ask, denyBySettings: p.carried.denyBySettings}
	for _, entry := range state.items("rules") {
		rule, behavior, source := entry.text("rule"), entry.Get("behavior").Str, entry.Get("source").Str
		limited = limited || behavior != "allow" && (source == "session" || source == "command")
		switch {
		case !inMemory(source):
			if behavior != "allow" && !comesBack(source) {
				obstacle = "it has a deny or ask rule that a new claude would lack"
			}
		case behavior == "allow" && fitsArgument(rule):
			g.allow = including(g.allow, rule)
			if source == "session" || slices.Contains(p.carried.fromSession, rule) {
				g.fromSession = including(g.fromSession, rule)
			}
		case behavior == "deny" && fitsArgument(rule):
			g.deny = including(g.deny, rule)
		case behavior == "deny" && fitsSettings(rule):
			g.denyBySettings = including(g.denyBySettings, rule)
		case behavior == "ask" && fitsSettings(rule):
			g.ask = including(g.ask, rule)
		default:
			obstacle = "it has a permission rule that no argument can pass on"
		}
	}
	for _, entry := range state.items("workspaceDirectories") {
		switch path, source := entry.text("path"), entry.Get("source").Str; {
		case source == "session" || slices.Contains(p.carried.folders, path):
			g.folders = including(g.folders, path)
		case source == "cliArg":
			g.launchFolders = including(g.launchFolders, path)
		}
	}
	if state.Get("withheld").Bool() {
		obstacle = "claude does not show all of its permission rules"
	} else if g.size() > maxGrantsSize {
		obstacle = "it has more permission rules than fit on a command line"
	}
	return g, limited, obstacle
}

func (g grants) size() int {
	const flagSize = len("--disallowedTools= ")
	size := 0
	for _, item := range slices.Concat(g.allow, g.deny, g.ask, g.denyBySettings, g.launchFolders, g.folders) {
		size += flagSize + len(item)
	}
	return size
}

// comesBack is true of the sources that a woken claude reads again, or is given again.
func comesBack(source string) bool {
	return strings.HasSuffix(source, "Settings") || slices.Contains([]string{"toolsNarrowing", "mcpServerPolicy", "mcpMount", "hostCredential"}, source)
}

func including(list []string, item string) []string {
	if slices.Contains(list, item) {
		return list
	}
	return append(slices.Clip(list), item)
}

// fitsArgument is false of a rule that claude would split in two, and so read as other rules.
func fitsArgument(rule string) bool {
	inside := false
	for _, r := range rule {
		inside = r == '(' || inside && r != ')'
		if r == 0 || !inside && (r == ' ' || r == ',') {
			return false
		}
	}
	return rule != "" && rule == strings.TrimSpace(rule)
}

// fitsSettings is false of a path rule that begins with one slash, which is relative to its source.
func fitsSettings(rule string) bool {
	tool, content, _ := strings.Cut(rule, "(")
	return tool == "Bash" || !strings.HasPrefix(content, "/") || strings.HasPrefix(content, "//")
}

func (g grants) applyArguments(o options) options {
	o = o.without("--allowedTools", "--add-dir").with("--allowedTools", g.allow...)
	if !o.readsFromInitialize("disallowedTools") {
		o = o.with("--disallowedTools", g.deny...)
	}
	if !o.readsFromInitialize("additionalDirectories") {
		o = o.with("--add-dir", g.launchFolders...)
	}
	return o
}

// applyFields gives the initialize request what applyArguments has left out.
func (g grants) applyFields(o options, initialize object) {
	if o.readsFromInitialize("disallowedTools") {
		deny := append([]string{}, g.deny...)
		for _, rule := range view(initialize["disallowedTools"]).Array() {
			deny = including(deny, rule.Str)
		}
		initialize["disallowedTools"] = encode(deny)
	}
	if o.readsFromInitialize("additionalDirectories") && len(g.launchFolders) > 0 {
		initialize["additionalDirectories"] = encode(g.launchFolders)
	}
}

// readsFromInitialize reports whether claude takes this field of the request, and so refuses the flag for it.
func (o options) readsFromInitialize(field string) bool {
	return slices.Contains(strings.Split(o.value("--initialize-fields"), ","), field)
}

func (g grants) needSettings() bool { return len(g.ask)+len(g.denyBySettings)+len(g.folders) > 0 }

// joinedWith adds the grants to the "permissions" of the host's flag settings, which a request replaces whole.
func (g grants) joinedWith(hosts message) json.RawMessage {
	joined := hosts.object()
	for name, list := range map[string][]string{"ask": g.ask, "deny": g.denyBySettings, "additionalDirectories": g.folders} {
		for _, item := range hosts.items(name) {
			list = including(list, item.Str)
		}
		if len(list) > 0 {
			joined[name] = encode(list)
		}
	}
	return encode(joined)
}

// heldBy reports whether a woken claude's list has every limit, and allows nothing more by argument.
func (g grants) heldBy(state message) bool {
	missing := map[string][]string{"deny": slices.Concat(g.deny, g.denyBySettings), "ask": slices.Clone(g.ask)}
	for _, entry := range state.items("rules") {
		rule, behavior := entry.Get("rule").Str, entry.Get("behavior").Str
		if behavior == "allow" && entry.Get("source").Str == "cliArg" && !slices.Contains(g.allow, rule) {
			return false
		}
		if rules, limits := missing[behavior]; limits {
			missing[strings.Clone(behavior)] = slices.DeleteFunc(rules, func(wanted string) bool { return wanted == rule })
		}
	}
	return len(missing["deny"])+len(missing["ask"]) == 0
}

// applyMode makes the mode in force the starting mode, and keeps bypass within reach where it was.
func (p *permissions) applyMode(o options) options {
	mode := p.mode
	if mode == modePlan && p.beforePlan != "" {
		mode = p.beforePlan
	}
	if mode == "" {
		return o
	}
	if o.has("--dangerously-skip-permissions") || o.value("--permission-mode") == modeBypass {
		const inReach = "--allow-dangerously-skip-permissions"
		o = append(o.without(inReach), option{name: inReach, words: []string{inReach}})
	}
	return o.without("--permission-mode", "--dangerously-skip-permissions").with("--permission-mode", mode)
}
