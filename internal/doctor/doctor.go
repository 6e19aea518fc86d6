// Package doctor checks an installation, and proves a teardown on a stand-in tree.
package doctor

import (
	"context"
	"fmt"
	"iter"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"

	"claude-leash/internal/claude"
	"claude-leash/internal/config"
	"claude-leash/internal/editor"
	"claude-leash/internal/setup"
	"claude-leash/internal/state"
	"claude-leash/internal/text"
	"claude-leash/sessionlock"
)

const (
	timeout  = 20 * time.Second
	runSetup = "run claude-leash setup"
)

// Check is one finding. It has failed if it says how to mend it.
type Check struct{ Subject, Finding, Mend string }

// Checks runs every check, and yields each as it ends.
func Checks() iter.Seq[Check] {
	return func(yield func(Check) bool) {
		for _, run := range []func() []Check{checkBinary, checkSettingsAndClaude, checkState, checkEditorsAndPath, checkStandInTree} {
			if slices.ContainsFunc(run(), func(check Check) bool { return !yield(check) }) {
				return
			}
		}
	}
}

func firstLine(program string, args ...string) (string, error) {
	ctx, cancel := context.WithTimeout(context.Background(), timeout)
	defer cancel()
	command := exec.CommandContext(ctx, program, args...)
	command.WaitDelay = time.Second
	output, err := command.Output()
	line, _, _ := strings.Cut(string(output), "\n")
	return line, err
}

func checkBinary() []Check {
	path, err := setup.LeashPath()
	var version string
	if err == nil {
		version, err = firstLine(path, "version")
	}
	if err != nil {
		return []Check{{"binary", fmt.Sprintf("%s does not run: %v", path, err), "install claude-leash again"}}
	}
	return []Check{{Subject: "binary", Finding: path + ", " + version}}
}

func checkSettingsAndClaude() []Check {
	settings, err := config.Load()
	if err != nil {
		return []Check{{"settings", err.Error(), "correct that value, or remove it to get the default"}, checkClaude("")}
	}
	var checks []Check
	for _, warning := range settings.Warnings {
		checks = append(checks, Check{"settings", warning, "correct that key, or remove it"})
	}
	if len(checks) == 0 {
		checks = append(checks, Check{Subject: "settings", Finding: "all are valid"})
	}
	return append(checks, checkClaude(settings.Claude))
}

func checkClaude(setting string) Check {
	const mend = "install claude, or put its path in the claude setting"
	path, missing := claude.NewFinder(os.Environ(), setting).Program("")
	if missing != nil {
		return Check{"claude", missing.Error(), mend}
	}
	version, err := firstLine(path, "--version")
	if err != nil {
		return Check{"claude", fmt.Sprintf("%s --version failed: %v", path, err), mend}
	}
	return Check{Subject: "claude", Finding: path + ", " + version}
}

func checkState() []Check {
	folder := state.In(claude.ConfigFolderOf(os.Environ()))
	err := folder.Create()
	if err == nil {
		err = sessionlock.Probe(folder)
	}
	if err != nil {
		return []Check{{"state folder", err.Error(), "make it a folder of yours on a disk with room, or set CLAUDE_CONFIG_DIR"}}
	}
	return []Check{{Subject: "state folder", Finding: string(folder)}}
}

func checkEditorsAndPath() []Check {
	places, err := setup.Locate()
	if err != nil {
		return []Check{{"editors", err.Error(), "set HOME"}}
	}
	leash, _ := setup.LeashPath()
	var checks []Check
	for _, one := range places.Editors() {
		checks = append(checks, checkEditor(one, leash))
	}
	if len(checks) == 0 {
		checks = append(checks, Check{Subject: "editors", Finding: "none found"})
	}
	return append(checks, checkPath(places, leash))
}

func checkEditor(one editor.Editor, leash string) Check {
	wrapper, err := one.Wrapper()
	if err != nil {
		return Check{one.Name, err.Error(), "correct that file, then " + runSetup}
	}
	if setup.IsLeash(wrapper, leash) {
		return Check{Subject: one.Name, Finding: "runs claude through the leash"}
	}
	if wrapper == "" {
		return Check{one.Name, "runs claude without the leash", runSetup}
	}
	finding := "has another wrapper, " + wrapper
	if _, err := os.Stat(wrapper); err != nil {
		finding = "has a wrapper that is missing, " + wrapper
	}
	return Check{one.Name, finding, fmt.Sprintf("remove %s from %s, then %s", editor.WrapperKey, one.SettingsPath, runSetup)}
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, secondErr := os.Stat(b)
	return err == nil && secondErr == nil && os.SameFile(first, second)
}

func checkPath(places setup.Places, leash string) Check {
	switch first, _ := exec.LookPath("claude"); {
	case sameFile(first, leash):
		return Check{Subject: "PATH", Finding: "claude is the leash, at " + first}
	case !sameFile(places.LinkPath(), leash):
		return Check{"PATH", "there is no claude link to this leash", runSetup}
	}
	return Check{"PATH", "the claude link is not first", `add to your shell's start-up file: export PATH=` + text.ShellWord(places.LinkFolder()) + `:"$PATH"`}
}
