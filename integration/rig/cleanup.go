package rig

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"syscall"
)

func (s *Sandbox) cleanUp() {
	if s.t.Failed() {
		s.describe()
	}
	s.killAll()
	for _, run := range s.runs {
		run.CloseStreams()
	}
	s.API.close()
	reports, _ := filepath.Glob(s.Path("race.*"))
	for _, report := range reports {
		s.t.Errorf("the leash has a data race:\n%s", readOrEmpty(report))
	}
	s.removeFiles()
}

// describe logs what is needed to understand a failure.
func (s *Sandbox) describe() {
	s.t.Logf("alive in the sandbox:%s", list(s.Alive()))
	s.t.Logf("the leash's log ends:\n%s", tail(readOrEmpty(s.LogPath()), 6000))
	for _, run := range s.runs[max(0, len(s.runs)-8):] {
		s.t.Logf("run %v\nstderr ends: %s\nstdout ends: %q", run.Process, tail(run.Stderr(), 2000), tail(run.Stdout(), 600))
	}
}

func (s *Sandbox) killAll() {
	emptied := poll(func() bool {
		alive := s.Alive()
		for _, p := range alive {
			p.Signal(syscall.SIGKILL)
		}
		return len(alive) == 0
	})
	if !emptied {
		s.t.Errorf("could not kill:%s", list(s.Alive()))
	}
}

func (s *Sandbox) removeFiles() {
	// claude's background service ignores TMPDIR, and names its folder after the config folder.
	digest := sha256.Sum256([]byte(s.Config))
	os.RemoveAll(fmt.Sprintf("/tmp/cc-daemon-%d/%x", os.Getuid(), digest[:4]))
	// Tests make folders read-only.
	_ = filepath.WalkDir(s.Root, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	if err := os.RemoveAll(s.Root); err != nil {
		s.t.Logf("could not remove the sandbox: %v", err)
	}
}

func tail(text string, length int) string { return text[max(0, len(text)-length):] }
