package main

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"claude-leash/integration/process"
	"claude-leash/integration/standin/spec"
)

var startedAt = time.Now()

func (c *claude) registryPath(suffix string) string {
	return filepath.Join(c.configDir, "sessions", fmt.Sprint(os.Getpid(), suffix))
}

func (c *claude) keyPath() string { return c.registryPath("." + strings.Repeat("5a", 32) + ".key") }

// register rewrites the entry in place, so that a reader can find it torn, as with the real one.
// Errors are ignored: claude runs on without a registry.
func (c *claude) register(status string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.quirks.NoRegistry || c.deregistered {
		return
	}
	entry := spec.Object{
		"pid": os.Getpid(), "sessionId": c.session, "cwd": c.dir, "startedAt": startedAt.UnixMilli(),
		"procStart": self().RegistryStart(), "version": strings.Fields(spec.Version)[0], "kind": "interactive",
		"entrypoint": cmp.Or(os.Getenv("CLAUDE_CODE_ENTRYPOINT"), "cli"),
		"name":       cmp.Or(c.args.value("--name"), filepath.Base(c.dir)),
	}
	if domain := process.RegistryDomain(); domain != "" {
		entry["pidDomain"] = domain
	}
	if c.quirks.Background {
		entry["kind"] = "bg"
	}
	if status != "" {
		entry["status"], entry["statusUpdatedAt"] = status, time.Now().UnixMilli()
	}
	_ = os.MkdirAll(filepath.Dir(c.keyPath()), 0o700)
	_ = os.WriteFile(c.keyPath(), []byte("no secret"), 0o600)
	_ = os.WriteFile(c.registryPath(".json"), []byte(spec.JSON(entry)), 0o600)
}

func (c *claude) deregister() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.deregistered = true
	os.Remove(c.registryPath(".json"))
	os.Remove(c.keyPath())
}
