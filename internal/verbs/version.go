package verbs

import (
	"cmp"
	"flag"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by the Makefile.
var version string

func runVersion(args []string) error {
	if _, err := parse(flag.NewFlagSet("version", flag.ContinueOnError), args, 0); err != nil {
		return err
	}
	fmt.Printf("claude-leash %s %s/%s %s\n", cmp.Or(version, moduleVersion()), runtime.GOOS, runtime.GOARCH, runtime.Version())
	return nil
}

// moduleVersion is what a plain go build in a checkout stamps: the tag, or else the commit and its time.
func moduleVersion() string {
	if build, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(build.Main.Version, "v") {
		return strings.TrimPrefix(build.Main.Version, "v")
	}
	return "devel"
}
