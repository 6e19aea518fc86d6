package main

import (
	"os"
	"path/filepath"

	"claude-leash/integration/process"
	"claude-leash/integration/standin/spec"
)

func self() process.Process {
	info, _ := process.Find(os.Getpid())
	return info.Process
}

// note adds an event to the sandbox's journal, if there is a sandbox.
func note(event spec.Event) {
	if sandbox := os.Getenv(spec.SandboxVar); sandbox != "" {
		event.Process, event.Parent = self(), os.Getppid()
		appendLine(spec.JournalPath(sandbox), spec.JSON(event))
	}
}

// announce tells the test that the named child is in place.
func announce(sandbox, name string) {
	path := spec.MarkPath(sandbox, name)
	draft := path + "." + spec.NewUUID()
	check(os.WriteFile(draft, []byte(spec.JSON(self())), 0o600))
	check(os.Rename(draft, path))
}

// appendLine ignores errors, as claude goes on when its folder is read-only.
func appendLine(path, line string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600); err == nil {
		_, _ = file.WriteString(line + "\n")
		file.Close()
	}
}
