package verbs

import (
	"flag"
	"fmt"

	"claude-leash/internal/doctor"
	"claude-leash/internal/proc"
	"claude-leash/internal/text"
)

func runDoctor(args []string) (failure error) {
	if _, err := parse(flag.NewFlagSet("doctor", flag.ContinueOnError), args, 0); err != nil {
		return err
	}
	s := openScreen()
	for check := range doctor.Checks() {
		if check.Mend == "" {
			fmt.Printf("%s  %s: %s\n", s.paint(green, "ok  "), check.Subject, text.Printable(check.Finding))
			continue
		}
		fmt.Printf("%s  %s: %s\n      to mend it: %s\n", s.paint(red, "FAIL"), check.Subject, text.Printable(check.Finding), text.Printable(check.Mend))
		failure = errReported
	}
	for _, limit := range proc.Limits() {
		fmt.Printf("%s  %s\n", s.paint(yellow, "note"), limit)
	}
	return failure
}
