package cli

import (
	"flag"
	"fmt"

	"claude-leash/internal/cli/inventory"
)

func defineWake(flags *flag.FlagSet) action {
	return forEachNamed(flags, func(scope inventory.Scope, session inventory.Session) (string, error) {
		wasParked, err := scope.Wake(session)
		if wasParked {
			return fmt.Sprintf("Woke %s.", nameOf(session)), err
		}
		return fmt.Sprintf("Already awake: %s.", nameOf(session)), err
	})
}
