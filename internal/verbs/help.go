package verbs

import (
	"flag"
	"fmt"
)

const help = `claude-leash runs claude, and leaves nothing behind.

Run claude:
  claude-leash ARGS                    find claude, and run it with ARGS
  claude-leash /path/to/claude ARGS    as an editor's process wrapper
  claude-leash -- PROGRAM ARGS         run PROGRAM as claude
  claude ARGS                          through the link that setup makes

Verbs:
  ps [--json] [--tree]          list each claude, why it is alive, and its cost
  stop ID... | stop --idle      end sessions; ID is a pid or a session's start
  sweep [--yes] [--json]        find abandoned processes; kill only with --yes
  log [ID] [--json]             say what ended, why, and what was killed
  config                        show each setting, and where it comes from
  setup [--undo] [--dry-run]    point the editors and the shell at the leash
  doctor                        check the installation
  version                       show what was built
  help                          show this text

Claude's own stop and doctor are reached with: claude-leash -- claude doctor
The manual is: man claude-leash
`

func runHelp(args []string) error {
	if _, err := parse(flag.NewFlagSet("help", flag.ContinueOnError), args, 0); err != nil {
		return err
	}
	_, err := fmt.Print(help)
	return err
}
