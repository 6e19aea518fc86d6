package verbs

import (
	"errors"
	"flag"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"claude-leash/internal/control"
	"claude-leash/internal/inventory"
	"claude-leash/internal/text"
	"claude-leash/lifecycle"
)

func runStop(args []string) error {
	flags := flag.NewFlagSet("stop", flag.ContinueOnError)
	idle := flags.Bool("idle", false, "stop every leashed session that is idle, blank or parked")
	ids, err := parse(flags, args, math.MaxInt)
	if err != nil {
		return err
	}
	if *idle == (len(ids) > 0) {
		return usageError{errors.New("give either the pids or session IDs to stop, or --idle")}
	}
	scope, err := loadScope()
	if err != nil {
		return err
	}
	chosen := scope.Sessions()
	if *idle {
		chosen = slices.DeleteFunc(chosen, func(s inventory.Session) bool { return !s.Leashed || !s.State.Quiet() })
	} else if chosen, err = choose(chosen, ids); err != nil {
		return err
	}
	if len(chosen) == 0 {
		fmt.Println("No leashed session is idle.")
		return nil
	}
	return stopAll(scope, chosen, *idle)
}

// choose stops at the first ID that does not fit exactly one session, before anything is ended.
func choose(sessions []inventory.Session, ids []string) ([]inventory.Session, error) {
	var chosen []inventory.Session
	for _, id := range ids {
		fitting := slices.DeleteFunc(slices.Clone(sessions), func(s inventory.Session) bool { return !s.Matches(id) })
		if len(fitting) == 0 {
			return nil, fmt.Errorf("no session has the pid or ID %q; see claude-leash ps", id)
		}
		if len(fitting) > 1 {
			var names []string
			for _, session := range fitting {
				names = append(names, nameOf(session))
			}
			return nil, fmt.Errorf("%q fits more than one session: %s; give a pid", id, strings.Join(names, ", "))
		}
		if !slices.ContainsFunc(chosen, func(s inventory.Session) bool { return s.Process.ID == fitting[0].Process.ID }) {
			chosen = append(chosen, fitting[0])
		}
	}
	return chosen, nil
}

func nameOf(session inventory.Session) string {
	return fmt.Sprintf("pid %d (session %s)", session.Process.PID, shortSession(session.Session))
}

func stopAll(scope inventory.Scope, sessions []inventory.Session, ifIdle bool) (failure error) {
	freed, errs := make([]control.Freed, len(sessions)), make([]error, len(sessions))
	var stopping sync.WaitGroup
	for i, session := range sessions {
		stopping.Go(func() { freed[i], errs[i] = scope.End(session, lifecycle.Stopped, ifIdle) })
	}
	stopping.Wait()
	var total control.Freed
	for i, session := range sessions {
		switch err := errs[i]; {
		case errors.Is(err, inventory.ErrAtWork):
			fmt.Printf("Left %s alone: %v.\n", nameOf(session), err)
		case err != nil:
			complain(fmt.Sprintf("cannot stop %s: %v", nameOf(session), err))
			failure = errReported
		default:
			fmt.Printf("Stopped %s: freed %s.\n", nameOf(session), cost(freed[i].Processes, freed[i].Memory))
			total = total.Plus(freed[i])
		}
	}
	if len(sessions) > 1 {
		fmt.Printf("Total: freed %s.\n", cost(total.Processes, total.Memory))
	}
	return errors.Join(failure, unkillable(total))
}

func unkillable(freed control.Freed) error {
	if freed.Left == 0 {
		return nil
	}
	return fmt.Errorf("%s could not be killed; see claude-leash log", text.Processes(freed.Left))
}
