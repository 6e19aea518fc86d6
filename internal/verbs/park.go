package verbs

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"sync"

	"claude-leash/internal/control"
	"claude-leash/internal/inventory"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

func runPark(args []string) error {
	flags := flag.NewFlagSet("park", flag.ContinueOnError)
	idle := flags.Bool("idle", false, "park every session that can be parked, in place of IDs")
	ids, err := parse(flags, args, math.MaxInt)
	if err != nil {
		return err
	}
	if *idle == (len(ids) > 0) {
		return usageError{errors.New("give either the pids or session IDs to park, or --idle")}
	}
	scope, err := loadScope()
	if err != nil {
		return err
	}
	chosen := scope.Sessions()
	if *idle {
		chosen = slices.DeleteFunc(chosen, func(s inventory.Session) bool { return s.State == lifecycle.StateParked })
	} else if chosen, _, err = choose(chosen, nil, ids); err != nil {
		return err
	}
	if len(chosen) == 0 {
		fmt.Println("No session is awake.")
		return nil
	}
	return parkAll(scope, chosen, !*idle)
}

// parkAll fails for a session that stays awake only if that one was asked for by name.
func parkAll(scope inventory.Scope, sessions []inventory.Session, named bool) (failure error) {
	outcomes := make([]inventory.Outcome, len(sessions))
	var parking sync.WaitGroup
	for i, session := range sessions {
		parking.Go(func() { outcomes[i] = scope.Park(session) })
	}
	parking.Wait()
	var total control.Freed
	for i, outcome := range outcomes {
		switch name := nameOf(sessions[i]); {
		case outcome.Result == lifecycle.ParkDone:
			fmt.Printf("Parked %s: freed %s.\n", name, cost(outcome.Processes, outcome.Memory))
			total = total.Plus(outcome.Freed)
		case outcome.Result == lifecycle.ParkAlready:
			fmt.Printf("Already parked: %s.\n", name)
		case named:
			complain(fmt.Sprintf("cannot park %s: %s", name, outcome.Why))
			failure = errReported
		default:
			fmt.Printf("Left %s awake: %s.\n", name, text.Printable(outcome.Why))
		}
	}
	if len(sessions) > 1 && total.Processes > 0 {
		fmt.Printf("Total: freed %s.\n", cost(total.Processes, total.Memory))
	}
	return errors.Join(failure, unkillable(total))
}
