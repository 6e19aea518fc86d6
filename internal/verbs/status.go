package verbs

import (
	"bufio"
	"encoding/json"
	"flag"
	"os"

	"claude-leash/internal/setup"
)

func runStatus(args []string) error {
	flags := flag.NewFlagSet("status", flag.ContinueOnError)
	asJSON := flags.Bool("json", false, "print one JSON object")
	if _, err := parse(flags, args, 0); err != nil {
		return err
	}
	scope, err := loadScope()
	if err != nil {
		return err
	}
	report := statusReport{Hosts: []setup.Host{}, Sessions: groupsOf(scope.Sessions()), MaxAwake: scope.Policy.MaxAwake, Memory: memoryRows(scope.Policy)}
	// Each part is of use without the others.
	hosts, err := setup.Hosts()
	if report.Hosts = append(report.Hosts, hosts...); err != nil {
		complain("cannot tell which hosts are protected: " + err.Error())
	}
	if err := report.readLog(); err != nil {
		complain("cannot read the log: " + err.Error())
	}
	if *asJSON {
		return printJSON(json.MarshalIndent(report, "", "  "))
	}
	out := bufio.NewWriter(os.Stdout)
	report.print(out, openScreen())
	return out.Flush()
}
