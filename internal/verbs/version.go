package verbs

import (
	"flag"
	"fmt"
	"runtime"
)

// version is set by the Makefile.
var version = "devel"

func runVersion(args []string) error {
	if _, err := parse(flag.NewFlagSet("version", flag.ContinueOnError), args, 0); err != nil {
		return err
	}
	fmt.Printf("claude-leash %s %s/%s %s\n", version, runtime.GOOS, runtime.GOARCH, runtime.Version())
	return nil
}
