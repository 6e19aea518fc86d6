package cli

import (
	"errors"
	"flag"
	"fmt"
	"slices"

	"claude-leash/internal/bounded"
	"claude-leash/internal/cli/inventory"
	"claude-leash/internal/control"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

func definePark(flags *flag.FlagSet) action {
	return withIDsOrIdle(flags, "park every session that can be parked and is not pinned", runPark)
}

func runPark(scope inventory.Scope, ids []string) (err error) {
	chosen := scope.Sessions()
	if len(ids) == 0 {
		chosen = slices.DeleteFunc(chosen, func(s inventory.Session) bool { return s.State == lifecycle.StateParked })
	} else if chosen, _, err = choose(chosen, nil, ids); err != nil {
		return err
	}
	if len(chosen) == 0 {
		fmt.Println("No session is awake.")
		return nil
	}
	return parkAll(scope, chosen, len(ids) > 0)
}

// parkAll fails for a session that stays awake only if that one was asked for by name.
func parkAll(scope inventory.Scope, sessions []inventory.Session, named bool) (failure error) {
	var total control.Freed
	outcomes := bounded.Map(sessions, func(session inventory.Session) inventory.Outcome { return scope.Park(session, named) })
	for i, outcome := range outcomes {
		name := nameOf(sessions[i])
		if outcome.Result == lifecycle.ParkRefused && outcome.Processes > 0 {
			fmt.Printf("Trimmed %s: freed %s.\n", name, cost(outcome.Processes, outcome.Memory))
		}
		switch {
		case outcome.Result == lifecycle.ParkDone:
			fmt.Printf("Parked %s: freed %s.\n", name, cost(outcome.Processes, outcome.Memory))
		case outcome.Result == lifecycle.ParkAlready:
			fmt.Printf("Already parked: %s.\n", name)
		case named:
			complain(fmt.Sprintf("cannot park %s: %s", name, outcome.Why))
			failure = errReported
		default:
			fmt.Printf("Left %s awake: %s.\n", name, text.Printable(outcome.Why))
		}
		for _, server := range outcome.Servers {
			fmt.Println(" ", serverInWords(server))
		}
		total = total.Plus(outcome.Freed)
	}
	if len(sessions) > 1 && total.Processes > 0 {
		fmt.Printf("Total: freed %s.\n", cost(total.Processes, total.Memory))
	}
	return errors.Join(failure, unkillable(total))
}
