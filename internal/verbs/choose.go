package verbs

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"claude-leash/internal/inventory"
	"claude-leash/internal/text"
)

// choose stops at the first ID that does not fit exactly one session or orphan, before anything is done.
func choose(sessions []inventory.Session, orphans []inventory.Orphan, ids []string) ([]inventory.Session, []inventory.Orphan, error) {
	for _, id := range ids {
		var names []string
		for _, session := range sessions {
			if session.Matches(id) {
				names = append(names, nameOf(session))
			}
		}
		for _, orphan := range orphans {
			if strconv.Itoa(orphan.PID) == id {
				names = append(names, nameOfOrphan(orphan))
			}
		}
		if len(names) == 0 {
			return nil, nil, fmt.Errorf("no session has the pid or ID %q; see claude-leash ps", id)
		}
		if len(names) > 1 {
			return nil, nil, fmt.Errorf("%q fits more than one session: %s; give more of a session ID, or another pid of it from ps --tree", id, strings.Join(names, ", "))
		}
	}
	sessions = slices.DeleteFunc(sessions, func(s inventory.Session) bool { return !slices.ContainsFunc(ids, s.Matches) })
	return sessions, slices.DeleteFunc(orphans, func(o inventory.Orphan) bool { return !slices.Contains(ids, strconv.Itoa(o.PID)) }), nil
}

func nameOf(session inventory.Session) string {
	return fmt.Sprintf("pid %d (session %s)", session.Process.PID, shortSession(session.Session))
}

func nameOfOrphan(orphan inventory.Orphan) string {
	return fmt.Sprintf("pid %d (%s)", orphan.PID, text.Printable(orphan.Name))
}
