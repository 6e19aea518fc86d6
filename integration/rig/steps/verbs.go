package steps

import (
	"os"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/tidwall/gjson"

	"claude-leash/integration/rig"
)

// WantCountsToAgree checks each "Freed N processes" against the lines above it.
func WantCountsToAgree(t *testing.T, log string) {
	t.Helper()
	listed, totals := 0, 0
	for line := range strings.Lines(log) {
		number := regexp.MustCompile(`^ +(Freed )?(\d+) `).FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "    killed "):
			listed++
		case number != nil && number[1] == "":
			others, _ := strconv.Atoi(number[2])
			listed += others
		case number != nil:
			if totals++; number[2] != strconv.Itoa(listed) {
				t.Errorf("%d processes are listed above %q in:\n%s", listed, line, log)
			}
			listed = 0
		}
	}
	if totals == 0 || listed != 0 {
		t.Errorf("a total is missing from:\n%s", log)
	}
}

func PidOf(p rig.Process) string { return strconv.Itoa(p.PID) }

// Listed returns the process's element in the JSON array that a verb prints.
func Listed(t *testing.T, box *rig.Sandbox, p rig.Process, verb ...string) gjson.Result {
	t.Helper()
	result := box.Verb(append(verb, "--json")...)
	WantStatus(t, result, 0)
	return gjson.Get(result.Stdout, "#(pid=="+PidOf(p)+")")
}

func WantWords(t *testing.T, output string, words ...string) {
	t.Helper()
	for _, word := range words {
		if !strings.Contains(output, word) {
			t.Errorf("%q is missing from:\n%s", word, output)
		}
	}
}

func TextOfFile(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	rig.Check(t, err)
	return string(content)
}
