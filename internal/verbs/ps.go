package verbs

import (
	"bytes"
	"encoding/json"
	"flag"
	"fmt"
	"os"
	"time"

	"claude-leash/internal/proc"
)

const watchInterval = 2 * time.Second

func runPS(args []string) error {
	flags := flag.NewFlagSet("ps", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print an array of JSON objects")
	withTree := flags.Bool("tree", false, "list the processes of each session")
	watch := flags.Bool("watch", false, "redraw every 2 seconds, until Ctrl-C")
	if _, err := parse(flags, args, 0); err != nil {
		return err
	}
	scope, err := loadScope()
	if err != nil {
		return err
	}
	for ; ; time.Sleep(watchInterval) {
		if rows := rowsOf(scope.Sessions(), *withTree); *asJSON {
			err = printJSON(json.MarshalIndent(rows, "", "  "))
		} else {
			err = showSessions(rows, *watch)
		}
		if err != nil || !*watch {
			return err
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
