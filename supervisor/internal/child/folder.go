package child

import (
	"errors"
	"io/fs"
	"os"

	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

// Folder is claude's working directory as of the last check.
func (c *Child) Folder() string { return c.folder.Path }

// CheckFolder examines the working directory, and the program at path. On a dead mount done is never called.
func (c *Child) CheckFolder(path string, done func(lifecycle.FolderChecked)) {
	of, known := c.processes, c.folder
	go func() {
		current, condition := folderCondition(of, known)
		_, err := os.Stat(path)
		c.Post(func() {
			c.folder = current
			done(lifecycle.FolderChecked{Folder: condition, ProgramGone: errors.Is(err, fs.ErrNotExist)})
		})
	}()
}

// folderCondition follows claude when it changes its directory, and not when the directory is moved under it.
func folderCondition(of processes, known proc.Folder) (proc.Folder, lifecycle.Folder) {
	if !of.running {
		if _, err := os.Stat(known.Path); known.Path != "" && errors.Is(err, fs.ErrNotExist) {
			return known, lifecycle.FolderDeleted
		}
		return known, lifecycle.FolderPresent
	}
	current, err := proc.WorkingDir(of.claude().PID)
	if err != nil {
		return known, lifecycle.FolderPresent
	}
	if current.Device == known.Device && current.Inode == known.Inode {
		current.Path = known.Path
	}
	switch {
	case current.Deleted:
		return current, lifecycle.FolderDeleted
	case !current.Reachable():
		return current, lifecycle.FolderMoved
	}
	return current, lifecycle.FolderPresent
}
