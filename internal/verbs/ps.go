package verbs

import (
	"bufio"
	"cmp"
	"flag"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"claude-leash/internal/claude"
	"claude-leash/internal/control"
	"claude-leash/internal/inventory"
	"claude-leash/internal/proc"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

// sessionRow is one element of ps --json. Programs read it, so fields are only ever added.
type sessionRow struct {
	PID            int              `json:"pid"`
	GuardianPID    int              `json:"guardian_pid,omitempty"`
	ClaudePID      int              `json:"claude_pid,omitempty"`
	SessionID      claude.SessionID `json:"session_id"`
	Name           string           `json:"name"`
	Folder         string           `json:"cwd"`
	Host           string           `json:"host"`
	HostPID        int              `json:"host_pid"`
	Mode           lifecycle.Mode   `json:"mode"`
	Leashed        bool             `json:"leashed"`
	State          lifecycle.State  `json:"state"`
	Why            string           `json:"why"`
	IdleSeconds    float64          `json:"idle_seconds"`
	FreedInSeconds *float64         `json:"freed_in_seconds"`
	Processes      int              `json:"processes"`
	Memory         uint64           `json:"memory_bytes"`
	Tree           []memberRow      `json:"tree,omitempty"`
}

type memberRow struct {
	control.Member
	Memory uint64 `json:"memory_bytes"`
}

func runPS(args []string) error {
	flags := flag.NewFlagSet("ps", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print an array of JSON objects")
	withTree := flags.Bool("tree", false, "list the processes of each session")
	if _, err := parse(flags, args, 0); err != nil {
		return err
	}
	scope, err := loadScope()
	if err != nil {
		return err
	}
	var rows []sessionRow
	for _, session := range scope.Sessions() {
		rows = append(rows, rowOf(session, *withTree))
	}
	if *asJSON {
		return printJSON(rows)
	}
	out := bufio.NewWriter(os.Stdout)
	printSessions(out, openScreen(), rows)
	for _, limit := range proc.Limits() {
		fmt.Fprintln(out, "Note:", limit)
	}
	return out.Flush()
}

func rowOf(s inventory.Session, withTree bool) sessionRow {
	row := sessionRow{
		PID: s.Process.PID, GuardianPID: s.Guardian.PID, ClaudePID: s.Claude.PID, SessionID: s.Session, Name: s.Name, Folder: s.Folder,
		Host: s.Host.Name, HostPID: s.Host.PID, Mode: s.Mode, Leashed: s.Leashed, State: s.State, Why: s.Why, IdleSeconds: s.IdleSeconds,
	}
	row.Processes, row.Memory = s.Cost()
	if s.FreedInSeconds >= 0 {
		row.FreedInSeconds = &s.FreedInSeconds
	}
	for _, member := range s.Members {
		if withTree {
			row.Tree = append(row.Tree, memberRow{member, s.Memory[member.PID]})
		}
	}
	return row
}

const sessionFormat = "%-7v  %-8s  %s  %4s  %8s  %5v  %7s  %s"

func printSessions(out io.Writer, s screen, rows []sessionRow) {
	if len(rows) == 0 {
		fmt.Fprintln(out, "No claude is running.")
		return
	}
	fmt.Fprintln(out, s.paint(bold, fmt.Sprintf(sessionFormat, "PID", "SESSION", "STATE    ", "IDLE", "FREED IN", "PROCS", "MEMORY", "HOST")))
	var processes int
	var memory uint64
	for _, row := range rows {
		idle, freedIn := "-", "-"
		if row.State.Quiet() {
			idle, freedIn = roughly(row.IdleSeconds), "never"
		}
		if row.FreedInSeconds != nil {
			freedIn = roughly(*row.FreedInSeconds)
		}
		state := s.paint(stateColour(row.State), fmt.Sprintf("%-9s", fit(text.Printable(string(row.State)), 9)))
		host := fit(text.Printable(cmp.Or(row.Host, "-")), 16)
		fmt.Fprintf(out, sessionFormat+"\n", row.PID, shortSession(row.SessionID), state, idle, freedIn, row.Processes, text.Size(row.Memory), host)
		fmt.Fprintln(out, "  "+s.paint(dim, details(row, s.width-2)))
		printTree(out, s, row.Tree)
		processes, memory = processes+row.Processes, memory+row.Memory
	}
	fmt.Fprintln(out, s.paint(bold, fmt.Sprintf("Total: %s, %s", text.Count(len(rows), "session", "sessions"), cost(processes, memory))))
}

func stateColour(state lifecycle.State) colour {
	switch state {
	case lifecycle.StateWorking:
		return green
	case lifecycle.StateWaiting:
		return yellow
	case lifecycle.StateAbandoned:
		return red
	}
	return plain
}

// details is the second line of a session. If it is too long, the name and the folder give way.
func details(row sessionRow, width int) string {
	var notes []string
	if row.Why != "" {
		notes = append(notes, text.Printable(row.Why))
	}
	if !row.Leashed {
		notes = append(notes, "no leash")
	}
	place, why := showFolder(row.Folder), ""
	if row.Name != "" {
		place = text.Printable(row.Name) + " in " + place
	}
	if len(notes) > 0 {
		why = " (" + strings.Join(notes, "; ") + ")"
	}
	const shortestPlace = 20
	return fit(fit(place, max(width-utf8.RuneCountInString(why), shortestPlace))+why, width)
}

func printTree(out io.Writer, s screen, members []memberRow) {
	printed := map[int]bool{}
	var branch func(member memberRow, depth int)
	branch = func(member memberRow, depth int) {
		if printed[member.PID] {
			return
		}
		printed[member.PID] = true
		line := fmt.Sprintf("  %-7d  %7s  %s%s", member.PID, text.Size(member.Memory), strings.Repeat("  ", depth), text.Printable(member.Name))
		if member.Spared != lifecycle.NotSpared {
			line += " (spared: " + text.Printable(string(member.Spared)) + ")"
		}
		fmt.Fprintln(out, fit(line, s.width))
		for _, child := range slices.DeleteFunc(slices.Clone(members), func(other memberRow) bool { return other.Parent != member.PID }) {
			branch(child, depth+1)
		}
	}
	for _, member := range members {
		branch(member, 0)
	}
}
