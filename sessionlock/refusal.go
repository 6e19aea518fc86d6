package sessionlock

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/state"
	"claude-leash/lifecycle"
)

const refusalSuffix = ".refused"

// refusal records that an editor run was refused a session, and told that a second try would replace its holder.
type refusal struct {
	Holder control.Address `json:"holder"`
	At     time.Time       `json:"at"`
}

func refusalPath(folder state.Folder, id claude.SessionID) string {
	return filepath.Join(folder.Locks(), strings.ToLower(string(id))+refusalSuffix)
}

func writeRefusal(path string, holder control.Address) error {
	content, _ := json.Marshal(refusal{Holder: holder, At: time.Now()})
	return os.WriteFile(path, append(content, '\n'), 0o600)
}

// recentRefusal returns the holder that a second try may replace, or the zero Address.
func recentRefusal(path string) control.Address {
	var last refusal
	content, _ := os.ReadFile(path)
	if json.Unmarshal(content, &last) != nil || time.Since(last.At).Abs() > lifecycle.SecondTryWindow {
		return control.Address{}
	}
	return last.Holder
}
