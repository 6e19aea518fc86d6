package cli

import (
	"cmp"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"

	"claude-leash/internal/cli/history"
	"claude-leash/internal/setup"
	"claude-leash/internal/text"
)

const barWidth = 20

func (r statusReport) print(out io.Writer, s screen) {
	fmt.Fprintln(out, s.paint(bold, "Hosts"))
	printHosts(out, s, r.Hosts)
	fmt.Fprintln(out, "\n"+s.paint(bold, "Sessions")+", with their private memory")
	r.printSessions(out, s)
	if len(r.Memory) > 0 {
		fmt.Fprintln(out, "\n"+s.paint(bold, "Memory"))
		printMemory(out, s, r.Memory)
	}
	fmt.Fprintln(out, "\n"+s.paint(bold, "Freed")+", counted anew at each park")
	printDays(out, s, r.Freed)
	if !r.LogBegins.IsZero() {
		fmt.Fprintln(out, "  The log goes back only to", r.LogBegins.Format("2006-01-02 15:04")+".")
	}
}

func printHosts(out io.Writer, s screen, hosts []setup.Host) {
	width := 0
	for _, host := range hosts {
		width = max(width, len(host.Name))
	}
	for _, host := range hosts {
		name := text.Printable(host.Name)
		if host.Protection == setup.Protected && host.Advice == "" {
			fmt.Fprintf(out, "  %-*s  %s\n", width, name, s.paint(green, string(host.Protection)))
			continue
		}
		fmt.Fprintf(out, "  %-*s  %s: %s\n", width, name, s.paint(yellow, string(host.Protection)), text.Printable(host.Detail))
		if host.Advice != "" {
			fmt.Fprintf(out, "  %*s  %s\n", width, "", s.paint(dim, text.Printable(host.Advice)))
		}
	}
}

func (r statusReport) printSessions(out io.Writer, s screen) {
	var all group
	line := func(g group, what, note string) {
		fmt.Fprintln(out, strings.TrimRight(fmt.Sprintf("  %3d %-18s %7s  %s", g.Count, what, text.Size(g.Memory), note), " "))
		all.Count, all.Memory = all.Count+g.Count, all.Memory+g.Memory
	}
	line(r.Sessions.AtWork, "awake, at work", "")
	var advice string
	if r.Sessions.Quiet.Count > 0 {
		advice = s.paint(dim, "to free it now: claude-leash park --idle")
	}
	line(r.Sessions.Quiet, "awake, quiet", advice)
	line(r.Sessions.Parked, "parked", "")
	if r.Sessions.Unleashed.Count > 0 {
		line(r.Sessions.Unleashed, "without the leash", "")
	}
	if r.Sessions.Abandoned.Count > 0 {
		line(r.Sessions.Abandoned, "abandoned", s.paint(red, "see: claude-leash sweep"))
	}
	if r.Sessions.Unresponsive.Count > 0 {
		line(r.Sessions.Unresponsive, "not answering", s.paint(red, "see: claude-leash ps"))
	}
	line(all, "in all", "")
	if trimmed := r.Servers.Trimmed; trimmed.Count > 0 {
		fmt.Fprintf(out, "  Trimming has freed %s in %s.\n", text.Size(trimmed.Memory), text.Count(trimmed.Count, "unused MCP server", "unused MCP servers"))
	}
	for _, why := range slices.Sorted(maps.Keys(r.Servers.Stayed)) {
		fmt.Fprintf(out, "  %s: %s.\n", text.Count(r.Servers.Stayed[why], "MCP server stays", "MCP servers stay"), text.Printable(string(why)))
	}
	if r.MaxAwake > 0 {
		fmt.Fprintf(out, "  Quiet sessions park early while more than %d are awake.\n", r.MaxAwake)
	}
}

func printMemory(out io.Writer, s screen, rows []memoryRow) {
	for _, row := range rows {
		where := "machine"
		if row.Cgroup {
			where = "cgroup"
		}
		fmt.Fprintf(out, "  %-7s  %s of %s available", where, text.Size(row.Available), text.Size(row.Total))
		if row.Short {
			fmt.Fprint(out, "; ", s.paint(red, "short"), ", so quiet sessions park early")
		} else if row.Floor > 0 {
			fmt.Fprint(out, "; sessions park early below ", text.Size(row.Floor))
		}
		fmt.Fprintln(out)
	}
}

func printDays(out io.Writer, s screen, days []history.Day) {
	most := slices.MaxFunc(days, func(a, b history.Day) int { return cmp.Compare(a.Memory, b.Memory) }).Memory
	for _, day := range days {
		fmt.Fprintf(out, "  %.3s %s  ", day.Weekday, day.Date[len("2006-"):])
		if day.Parks+day.Trims+day.Endings == 0 {
			fmt.Fprintln(out, "-")
			continue
		}
		length := max(int(barWidth*float64(day.Memory)/float64(max(most, 1))), 1)
		bar := s.paint(green, strings.Repeat("█", length)) + strings.Repeat(" ", barWidth-length)
		counts := text.Count(day.Parks, "park", "parks") + ", " + text.Count(day.Endings, "ending", "endings")
		if day.Trims > 0 {
			counts += ", " + text.Count(day.Trims, "trim", "trims")
		}
		fmt.Fprintf(out, "%s  %7s  %s\n", bar, text.Size(day.Memory), counts)
	}
}
