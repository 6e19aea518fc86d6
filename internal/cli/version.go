package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"runtime/debug"
	"strings"
)

// version is set by the Makefile.
var version string

func runVersion() error {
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
