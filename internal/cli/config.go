package cli

import (
	"cmp"
	"fmt"
	"os"
	"text/tabwriter"

	"claude-leash/internal/claude/install"
	"claude-leash/internal/config"
	"claude-leash/internal/text"
)

func runConfig() error {
	settings, err := config.Load()
	if err != nil {
		return settingError{err}
	}
	for _, warning := range settings.Warnings {
		complain(warning)
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SETTING\tVALUE\tSOURCE")
	for _, entry := range settings.Entries() {
		if entry.Key == "claude" && settings.Claude == "" {
			found, _ := install.NewFinder(os.Environ(), "").Program("")
			entry.Value = cmp.Or(found, "(not found)")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Key, text.Printable(entry.Value), text.Printable(entry.Source))
	}
	fmt.Fprintf(table, "\nThe settings file is %s\n", text.Printable(cmp.Or(config.Path(), "unknown, as HOME is not set")))
	return table.Flush()
}
