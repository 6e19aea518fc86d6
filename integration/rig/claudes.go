package rig

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"time"
)

// Claude says which claude a sandbox runs. Its value suits a subtest's name.
type Claude string

// The claudes. integration/real/package.json pins the real ones.
const (
	StandIn  Claude = "stand-in"
	Real     Claude = "2.1.358"
	Previous Claude = "2.1.328"
	Old      Claude = "2.1.205"
)

// sdkPackage is the name under which node finds the SDK that carries this claude.
func (c Claude) sdkPackage() string {
	switch c {
	case Old:
		return "sdk-old"
	case Previous:
		return "sdk-previous"
	}
	return "@anthropic-ai/claude-agent-sdk"
}

// Path returns the claude's executable.
func (c Claude) Path(t T) string {
	t.Helper()
	if c == StandIn {
		return need(t, standIn)
	}
	SkipIfQuick(t, "needs the real claude")
	modules := filepath.Join(ModuleRoot(t), "integration", "real", "node_modules")
	if c != Real {
		modules = filepath.Join(modules, c.sdkPackage(), "node_modules")
	}
	platform := runtime.GOOS + "-" + strings.Replace(runtime.GOARCH, "amd64", "x64", 1)
	libcs := []string{"", "-musl"}
	if loaders, _ := filepath.Glob("/lib/ld-musl-*"); len(loaders) > 0 {
		libcs = []string{"-musl", ""}
	}
	for _, libc := range libcs {
		path := filepath.Join(modules, "@anthropic-ai", "claude-agent-sdk-"+platform+libc, "claude")
		if _, err := os.Stat(path); err == nil {
			return path
		}
	}
	t.Fatalf("this test needs claude %s for %s: run `make deps`", c, platform)
	return ""
}

// A real claude takes a whole core while it starts.
var startSlots = make(chan struct{}, runtime.NumCPU())

// longestStart frees the slot of a run that waits for something other than a core.
const longestStart = 5 * time.Second

// TakeStartSlot waits until a core is free to start a real claude. The rig's own
// hosts do this; a test that starts one in another way calls it, and calls
// release once that claude is ready.
func (s *Sandbox) TakeStartSlot() (release func()) {
	if s.kind == StandIn {
		return func() {}
	}
	startSlots <- struct{}{}
	release = sync.OnceFunc(func() { <-startSlots })
	time.AfterFunc(longestStart, release)
	return release
}
