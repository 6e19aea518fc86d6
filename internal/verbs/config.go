package verbs

import (
	"cmp"
	"flag"
	"fmt"
	"os"
	"text/tabwriter"

	"claude-leash/internal/claude"
	"claude-leash/internal/config"
	"claude-leash/internal/inventory"
	"claude-leash/internal/proc"
	"claude-leash/internal/text"
)

func loadSettings() (*config.Settings, error) {
	settings, err := config.Load()
	if err != nil {
		return nil, settingError{err}
	}
	for _, warning := range settings.Warnings {
		complain(warning)
	}
	return settings, nil
}

// loadScope is for the verbs that look at processes.
func loadScope() (inventory.Scope, error) {
	settings, err := loadSettings()
	if err != nil {
		return inventory.Scope{}, err
	}
	_, err = proc.Self()
	return inventory.Scope{Config: claude.ConfigFolderOf(os.Environ()), Policy: settings.Policy}, err
}

func runConfig(args []string) error {
	if _, err := parse(flag.NewFlagSet("config", flag.ContinueOnError), args, 0); err != nil {
		return err
	}
	settings, err := loadSettings()
	if err != nil {
		return err
	}
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "SETTING\tVALUE\tSOURCE")
	for _, entry := range settings.Entries() {
		if entry.Key == "claude" && settings.Claude == "" {
			found, _ := claude.NewFinder(os.Environ(), "").Program("")
			entry.Value = cmp.Or(found, "(not found)")
		}
		fmt.Fprintf(table, "%s\t%s\t%s\n", entry.Key, text.Printable(entry.Value), text.Printable(entry.Source))
	}
	fmt.Fprintf(table, "\nThe settings file is %s\n", text.Printable(cmp.Or(config.Path(), "unknown, as HOME is not set")))
	return table.Flush()
}
