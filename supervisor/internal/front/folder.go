package front

import (
	"os"
	"sync/atomic"

	"claude-leash/internal/proc"
)

// folderFollower keeps this process in claude's working directory.
type folderFollower struct{ busy atomic.Bool }

// follow works off the loop, and one call at a time, because a dead mount blocks it for ever.
func (f *folderFollower) follow(claude int) {
	if f.busy.CompareAndSwap(false, true) {
		go func() {
			defer f.busy.Store(false)
			if folder, err := proc.WorkingDir(claude); err == nil {
				_ = os.Chdir(folder.Path)
			}
		}()
	}
}
