// Command claude-leash stands between a host and claude, and leaves nothing behind.
package main

import (
	"os"

	"claude-leash/internal/verbs"
)

func main() {
	if len(os.Args) > 1 && verbs.Known(os.Args[1]) {
		os.Exit(verbs.Run(os.Args[1], os.Args[2:]))
	}
	os.Exit(2)
}
