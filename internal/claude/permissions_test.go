package claude

import (
	"fmt"
	"strings"
	"testing"
)

// ruleList is a reply to list_permission_rules. An entry is "BEHAVIOR SOURCE RULE" or "folder SOURCE PATH".
func ruleList(entries ...string) string {
	var rules, folders []string
	for _, entry := range entries {
		if words := strings.SplitN(entry, " ", 3); words[0] == "folder" {
			folders = append(folders, fmt.Sprintf(`{"source":%q,"path":%q}`, words[1], words[2]))
		} else {
			rules = append(rules, fmt.Sprintf(`{"behavior":%q,"source":%q,"rule":%q}`, words[0], words[1], words[2]))
		}
	}
	return `{"state":{"rules":[` + strings.Join(rules, ",") + `],"workspaceDirectories":[` + strings.Join(folders, ",") + `]}}`
}

func TestHowEachRuleComesBack(t *testing.T) {
	for entry, want := range map[string]struct {
		args, permissions string
		restricted, stays bool
	}{
		"allow session Bash(ls a, b)":  {args: "--allowedTools=Bash(ls a, b) "},
		"allow cliArg Edit":            {args: "--allowedTools=Edit "},
		"allow userSettings Edit":      {},
		"allow command Edit":           {},
		"allow session Bash(a) Edit)":  {stays: true},
		"deny session Read(/secret)":   {args: "--disallowedTools=Read(/secret) ", restricted: true},
		"deny session Bash((a) b)":     {permissions: `{"deny":["Bash((a) b)"]}`, restricted: true},
		"deny projectSettings Edit":    {},
		"deny command Edit":            {restricted: true, stays: true},
		"deny future Edit":             {stays: true},
		"ask session Read(//etc/**)":   {permissions: `{"ask":["Read(//etc/**)"]}`, restricted: true},
		"ask session Read(/secret)":    {restricted: true, stays: true},
		"folder session /shared":       {permissions: `{"additionalDirectories":["/shared"]}`},
		"folder cliArg /shared":        {args: "--add-dir=/shared "},
		"folder localSettings /shared": {},
	} {
		// What the host gave at the start and has since taken away must not return.
		s := newScene(t, "--allowed-tools Write --add-dir /gone")
		s.replies["list_permission_rules"] = ruleList(entry)
		if restricted := s.checkpoint().Restricted(); restricted != want.restricted {
			t.Errorf("%s: restricted is %t", entry, restricted)
		}
		args, requests, err := s.wake()
		permissions := view([]byte(strings.Join(requests, ""))).Get("settings.permissions").Raw
		if want.stays != (err != nil) || err == nil && (args != want.args+"--session-id=ID" || permissions != want.permissions) {
			t.Errorf("%s: wakes with %q and %q (%v)", entry, args, requests, err)
		}
	}
}

func TestAWakeFailsIfTheRulesDidNotTake(t *testing.T) {
	before := []string{"deny session Edit", "ask session Write"}
	for _, after := range [][]string{
		{"ask flagSettings Write"},
		{"deny cliArg Edit"},
		{"deny cliArg Edit", "ask flagSettings Write", "allow cliArg Bash"},
	} {
		s := newScene(t, "")
		s.replies["list_permission_rules"] = ruleList(before...)
		plan, err := s.checkpoint().Plan(s.around)
		if err != nil {
			t.Fatal(err)
		}
		s.replies["list_permission_rules"] = ruleList(after...)
		s.Restore(plan, func(failure error) { err = failure })
		if s.runInjected(); err == nil {
			t.Errorf("a claude with %q is trusted", after)
		}
	}
}

func TestWhichLinesAreAmendedAfterAWake(t *testing.T) {
	s := newScene(t, "")
	s.replies["list_permission_rules"] = ruleList("allow session Bash(ls)", "ask session Write")
	if _, _, err := s.wake(); err != nil {
		t.Fatal(err)
	}
	s.FromClaude([]byte(`{"type":"control_request","request_id":"q","request":{"subtype":"can_use_tool"}}`))
	flags := func(settings string) string {
		return `{"type":"control_request","request":{"subtype":"apply_flag_settings","settings":` + settings + "}}\n"
	}
	answer := func(kind, content string) string {
		return `{"type":"control_response","response":{"request_id":"q","response":{"updatedPermissions":[{"type":"` + kind +
			`","behavior":"allow","destination":"session","rules":[{"toolName":"Bash","ruleContent":"` + content + `"}]}]}}}` + "\n"
	}
	const revoked = `"destination":"cliArg","rules":[{"ruleContent":"ls","toolName":"Bash"}],"type":"removeRules"`
	for line, added := range map[string]string{
		flags(`{"permissions":{"ask":["Edit"]}}`): `{"ask":["Write","Edit"]}`,
		flags(`{"permissions":null}`):             `{"ask":["Write"]}`,
		flags(`{"model":"a"}`):                    "",
		answer("removeRules", "ls"):               revoked,
		answer("replaceRules", "pwd"):             revoked,
		answer("removeRules", "pwd"):              "",
		answer("addRules", "ls"):                  "",
		`{"type":"user", "message": {}}` + "\n":   "",
	} {
		if got := string(s.Amend([]byte(line))); (got == line) != (added == "") || !strings.Contains(got, added) {
			t.Errorf("%s becomes %s", line, got)
		}
	}
}
