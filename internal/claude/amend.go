package claude

import (
	"slices"
	"strings"
)

// A woken claude has the session's rules from other sources than the first claude had. Two things that
// a host can do would then leave it more permissive, and only those lines are ever changed.

// MayAmend reports whether the host's next line could need amending, so that it has to be read whole.
func (c *Conversation) MayAmend() bool {
	carried := c.record.permissions.carried
	return carried.needSettings() || len(carried.fromSession) > 0 && c.asked.count() > 0
}

// Amend returns the line to deliver in place of a line of the host's. It is nearly always the same.
func (c *Conversation) Amend(line []byte) []byte {
	if !c.MayAmend() {
		return line
	}
	var amended object
	switch m := view(line); m.kind() {
	case "control_request":
		amended = c.record.permissions.carried.keepSettings(m)
	case "control_response":
		amended = c.record.permissions.carried.revokeArguments(m)
	}
	if amended == nil {
		return line
	}
	return amended.line()
}

// keepSettings adds the grants to new flag settings of the host's, which would replace them.
func (g grants) keepSettings(m message) object {
	const path = "request.settings.permissions"
	if !g.needSettings() || m.at("request").subtype() != "apply_flag_settings" || !m.Get(path).Exists() || !m.valid() {
		return nil
	}
	return m.replacing(strings.Split(path, "."), g.joinedWith(m.at(path)))
}

// revokeArguments takes from the arguments the allow rules that an answer takes from the session.
func (g grants) revokeArguments(m message) object {
	for _, path := range updatePaths {
		var updates []object
		given := m.items(path)
		for _, update := range given {
			updates = append(updates, update.object())
			if rules := g.revokedBy(update); len(rules) > 0 {
				updates = append(updates, object{
					"type": encode("removeRules"), "behavior": encode("allow"), "destination": encode("cliArg"), "rules": encode(rules),
				})
			}
		}
		if len(updates) > len(given) && m.valid() {
			return m.replacing(strings.Split(path, "."), encode(updates))
		}
	}
	return nil
}

func (g grants) revokedBy(update message) []object {
	if update.Get("destination").Str != "session" || update.Get("behavior").Str != "allow" {
		return nil
	}
	var rules []object
	for _, rule := range g.fromSession {
		tool, content, _ := strings.Cut(rule, "(")
		content = strings.NewReplacer(`\(`, "(", `\)`, ")", `\\`, `\`).Replace(strings.TrimSuffix(content, ")"))
		named := slices.ContainsFunc(update.items("rules"), func(other message) bool {
			otherContent := other.Get("ruleContent").Str
			return other.Get("toolName").Str == tool && (otherContent == content || content == "" && otherContent == "*")
		})
		if update.kind() == "replaceRules" || update.kind() == "removeRules" && named {
			value := object{"toolName": encode(tool)}
			if content != "" {
				value["ruleContent"] = encode(content)
			}
			rules = append(rules, value)
		}
	}
	return rules
}

func (m message) replacing(path []string, value []byte) object {
	if len(path) > 1 {
		value = encode(m.at(path[0]).replacing(path[1:], value))
	}
	return m.object().with(path[0], value)
}
