package rig

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
)

// Race reports whether the leash under test is built with the race detector.
func Race() bool { return os.Getenv("LEASH_TEST_RACE") == "1" }

var (
	moduleRoot = sync.OnceValues(func() (string, error) {
		goMod, err := exec.Command("go", "env", "GOMOD").Output()
		if err != nil {
			return "", fmt.Errorf("the tests need go: %w", err)
		}
		return filepath.Dir(strings.TrimSpace(string(goMod))), nil
	})
	buildDir = sync.OnceValues(func() (string, error) { return makeTempDir("leash-build") })

	staticLeash = sync.OnceValues(func() (string, error) { return build(".", "static/claude-leash", false) })
	racyLeash   = sync.OnceValues(func() (string, error) { return build(".", "race/claude-leash", true) })
	standIn     = sync.OnceValues(func() (string, error) { return build("./integration/standin", "standin/claude", false) })
	systemTools = sync.OnceValues(linkSystemTools)
)

func need(t T, find func() (string, error)) string {
	t.Helper()
	path, err := find()
	Check(t, err)
	return path
}

// ModuleRoot returns the top of the checkout.
func ModuleRoot(t T) string { return need(t, moduleRoot) }

// StaticLeash returns the leash as it is released, without the race detector, for measurements.
func StaticLeash(t T) string { return need(t, staticLeash) }

// Tool returns the path of a program of the machine's, and fails the test if there is none.
func Tool(t T, name string) string {
	t.Helper()
	path, err := exec.LookPath(name)
	if err != nil {
		t.Fatalf("this test needs %s: install it and put it on PATH", name)
	}
	return path
}

// RemoveBuilds deletes the binaries. [Main] calls it.
func RemoveBuilds() {
	if dir, err := buildDir(); err == nil {
		os.RemoveAll(dir)
	}
}

// makeTempDir makes a folder that other users can enter, and returns its path as claude will see it.
func makeTempDir(prefix string) (string, error) {
	dir, err := os.MkdirTemp("", prefix)
	if err != nil {
		return "", err
	}
	if err := os.Chmod(dir, 0o755); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(dir)
}

func build(pkg, name string, race bool) (string, error) {
	root, err := moduleRoot()
	if err != nil {
		return "", err
	}
	dir, err := buildDir()
	if err != nil {
		return "", err
	}
	path := filepath.Join(dir, name)
	cmd := exec.Command("go", "build", fmt.Sprint("-race=", race), "-buildvcs=false", "-ldflags=-s -w", "-o", path, pkg)
	cmd.Dir, cmd.Env = root, append(os.Environ(), "CGO_ENABLED=0")
	if race {
		cmd.Env = append(cmd.Env, "CGO_ENABLED=1")
	}
	if out, err := cmd.CombinedOutput(); err != nil {
		return "", fmt.Errorf("building %s: %w\n%s", name, err, out)
	}
	return path, nil
}

// linkSystemTools makes a folder for PATH with the system's programs, but never a claude.
func linkSystemTools() (string, error) {
	dir, err := buildDir()
	if err != nil {
		return "", err
	}
	dir = filepath.Join(dir, "tools")
	if err := os.Mkdir(dir, 0o755); err != nil {
		return "", err
	}
	for _, source := range []string{"/usr/bin", "/bin"} {
		entries, _ := os.ReadDir(source) // one of the two is enough
		for _, entry := range entries {
			if strings.HasPrefix(entry.Name(), "claude") {
				continue
			}
			err := os.Symlink(filepath.Join(source, entry.Name()), filepath.Join(dir, entry.Name()))
			if err != nil && !os.IsExist(err) {
				return "", err
			}
		}
	}
	return dir, nil
}
