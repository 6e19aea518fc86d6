package cli

import (
	"os"
	"slices"
	"strings"

	"claude-leash/internal/claude"
	"claude-leash/internal/claude/transcript"
	"claude-leash/internal/cli/history"
	"claude-leash/internal/cli/inventory"
	"claude-leash/internal/state"
)

// resolveName turns a session's name into its ID, and returns anything else as it is. The log holds no names, so they
// come from the live sessions or, failing those, from the transcripts of the logged ones.
func resolveName(id string) (string, error) {
	logged, fitsRun, err := loggedSessions(id)
	if err != nil || fitsRun {
		return id, err
	}
	config := claude.UserConfigFolderOf(os.Environ())
	var named, candidates []string
	for _, session := range (inventory.Scope{Config: config}).Sessions() {
		if session.HasName(id) && session.Session != "" {
			named = append(named, string(session.Session))
			candidates = append(candidates, nameOf(session))
		}
	}
	if len(named) == 0 {
		for _, session := range logged {
			if strings.EqualFold(transcript.Title(config, session), id) {
				named = append(named, string(session))
				candidates = append(candidates, "session "+shortSession(session))
			}
		}
	}
	switch len(named) {
	case 0:
		return id, nil
	case 1:
		return named[0], nil
	}
	return "", ambiguous(id, candidates)
}

// loggedSessions also reports whether id is a pid or the start of a session ID in the log.
func loggedSessions(id string) (sessions []claude.SessionID, fitsRun bool, err error) {
	var past history.History
	reader := state.LogReader{Folder: state.Of(os.Environ())}
	defer reader.Close()
	err = reader.Read(func(record state.Record, _ []byte) {
		run := past.Add(record)
		fitsRun = fitsRun || run.Matches(id)
		if record.Session != "" && !slices.Contains(sessions, record.Session) {
			sessions = append(sessions, record.Session)
		}
	})
	return sessions, fitsRun, err
}
