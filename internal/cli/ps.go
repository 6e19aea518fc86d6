package cli

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	"claude-leash/internal/bounded"
	"claude-leash/internal/cli/inventory"
	"claude-leash/internal/sys/proc"
	"claude-leash/internal/text"
)

const watchInterval = 2 * time.Second

func definePS(flags *flag.FlagSet) action {
	asJSON := flags.Bool("json", false, "print an array of JSON objects")
	withTree := flags.Bool("tree", false, "list the processes of each session")
	watch := flags.Bool("watch", false, "redraw every 2 seconds, until Ctrl-C")
	onlyIDs := flags.Bool("ids", false, "print only the pids and names, one a line")
	return withScope(func(scope inventory.Scope, _ []string) (err error) {
		if *onlyIDs {
			printIDs(scope.Sessions())
			return nil
		}
		for ; ; time.Sleep(watchInterval) {
			rows := bounded.Map(scope.Sessions(), func(s inventory.Session) sessionRow { return rowOf(s, *withTree) })
			if *asJSON {
				err = printJSON(json.MarshalIndent(rows, "", "  "))
			} else {
				err = showSessions(rows, *watch)
			}
			if err != nil || !*watch {
				return err
			}
		}
	})
}

// printIDs leaves out a name that cannot be typed as an operand.
func printIDs(sessions []inventory.Session) {
	for _, session := range sessions {
		fmt.Println(session.Process.PID)
		if name := session.Label(); name != "" && name == text.Printable(name) && name[0] != '-' {
			fmt.Println(name)
		}
	}
}

func showSessions(rows []sessionRow, redraw bool) error {
	var frame bytes.Buffer
	s := openScreen()
	printSessions(&frame, s, rows)
	for _, limit := range proc.Limits() {
		fmt.Fprintln(&frame, "Note:", limit)
	}
	if redraw {
		return s.redraw(frame.String())
	}
	_, err := frame.WriteTo(os.Stdout)
	return err
}
