package supervisor

import (
	"errors"
	"io/fs"
	"os"

	"claude-leash/internal/proc"
	"claude-leash/lifecycle"
)

func (g *guardian) checkFolder() {
	of, known := g.child, g.workFolder
	go func() {
		current, condition := folderCondition(of, known)
		_, err := os.Stat(g.program.path)
		g.post(func() {
			g.workFolder = current
			g.step(lifecycle.FolderChecked{Folder: condition, ProgramGone: errors.Is(err, fs.ErrNotExist)})
		})
	}()
}

// folderCondition follows claude when it changes its directory, and not when the directory is moved under it.
func folderCondition(of child, known proc.Folder) (proc.Folder, lifecycle.Folder) {
	if !of.running {
		if _, err := os.Stat(known.Path); known.Path != "" && errors.Is(err, fs.ErrNotExist) {
			return known, lifecycle.FolderDeleted
		}
		return known, lifecycle.FolderPresent
	}
	claudes := of.claudes()
	current, err := proc.WorkingDir(claudes[len(claudes)-1].PID)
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
