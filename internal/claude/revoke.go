package claude

import (
	"slices"
	"strings"
)

// A woken claude has the session's allow rules as arguments. When the host later takes such a rule
// away from the session, it would stay in force. So the leash adds the same removal for the arguments.

// MayAmend reports whether the host's next line could need amending, so that it has to be read whole.
func (c *Conversation) MayAmend() bool {
	return len(c.record.permissions.carried.fromSession) > 0 && len(c.asked) > 0
}

// Amend returns the line to deliver in place of a line of the host's. It is nearly always the same.
func (c *Conversation) Amend(line []byte) []byte {
	m := view(line)
	if !c.MayAmend() || m.kind() != "control_response" || !m.valid() {
		return line
	}
	for _, path := range updatePaths {
		var updates []object
		given := m.items(path)
		for _, update := range given {
			updates = append(updates, update.object())
			if rules := c.record.permissions.carried.revokedBy(update); len(rules) > 0 {
				updates = append(updates, object{
					"type": encode("removeRules"), "behavior": encode("allow"), "destination": encode("cliArg"), "rules": encode(rules),
				})
			}
		}
		if len(updates) > len(given) {
			return m.replacing(strings.Split(path, "."), encode(updates)).line()
		}
	}
	return line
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
