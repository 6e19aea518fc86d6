package cli

import (
	"bufio"
	"encoding/json"
	"flag"
	"os"

	"claude-leash/internal/cli/inventory"
	"claude-leash/internal/setup"
)

func defineStatus(flags *flag.FlagSet) action {
	asJSON := flags.Bool("json", false, "print one JSON object")
	return withScope(func(scope inventory.Scope, _ []string) (err error) {
		sessions := scope.Sessions()
		report := statusReport{
			Hosts: []setup.Host{}, Sessions: groupsOf(sessions), Servers: serversOf(sessions), MaxAwake: scope.Policy.MaxAwake, Memory: memoryRows(scope.Policy),
		}
		// Each part is of use without the others.
		if places, err := setup.Locate(); err != nil {
			complain("cannot tell which hosts are protected: " + err.Error())
		} else {
			report.Hosts = places.Hosts()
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
	})
}
