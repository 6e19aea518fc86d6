// Command standin is a claude that starts in milliseconds. It speaks claude's
// wire, keeps its files, asks the mock API what to do and starts children as
// claude does. It also plays the stubborn processes around claude; package spec
// lists the roles.
package main

import (
	"encoding/json"
	"fmt"
	"os"
	"time"

	"claude-leash/integration/standin/spec"
)

func main() {
	if linger, ok := os.LookupEnv(spec.LingerVar); ok {
		runLinger(decode[spec.Linger](linger), os.Getenv(spec.SandboxVar))
		return
	}
	role := ""
	if len(os.Args) > 2 {
		role = os.Args[1]
	}
	switch role {
	case spec.RoleLinger:
		runLingerWithoutEnv(os.Args[2], os.Args[3])
	case spec.RoleMCP:
		runMCPServer(os.Args[2])
	case spec.RoleParent:
		runParent(os.Args[2:])
	default:
		runClaude(os.Args[1:])
	}
}

func check(err error) {
	if err != nil {
		fail(err.Error())
	}
}

func fail(message string) {
	fmt.Fprintln(os.Stderr, message)
	os.Exit(1)
}

// decode reads JSON; the empty string gives the zero value.
func decode[V any](text string) V {
	var value V
	if text != "" {
		check(json.Unmarshal([]byte(text), &value))
	}
	return value
}

// stayForever sleeps, because the runtime takes an empty select for a deadlock.
func stayForever() {
	for {
		time.Sleep(time.Hour)
	}
}
