package tty

import (
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"

	"claude-leash/lifecycle"
)

// accessTimeLag is how far a terminal's access time can lag behind the last key.
const accessTimeLag = 9 * time.Second

// Keyboard tells by its access time whether somebody types at a terminal that is not relayed.
type Keyboard struct{ lastAccess unix.Timespec }

// Work is typing if a key may have been pressed since the last call. A key later than claude's last change
// of status has started no turn, and so may be unsent text.
func (k *Keyboard) Work(statusAt time.Time) lifecycle.Work {
	for _, fd := range []int{unix.Stdin, unix.Stdout} {
		var stat unix.Stat_t
		if term.IsTerminal(fd) && unix.Fstat(fd, &stat) == nil {
			changed, readAt := k.lastAccess != stat.Atim, time.Unix(stat.Atim.Unix())
			k.lastAccess = stat.Atim
			return lifecycle.WorkTyping.When(changed || time.Since(readAt).Abs() < accessTimeLag) |
				lifecycle.WorkUnsent.When(statusAt.UnixMilli() > 0 && readAt.After(statusAt))
		}
	}
	return 0
}
