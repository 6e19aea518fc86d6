package tty

import (
	"time"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// accessTimeLag is how far a terminal's access time can lag behind the last key.
const accessTimeLag = 9 * time.Second

// Keyboard tells by a terminal's access time whether somebody types at it.
type Keyboard struct{ lastAccess unix.Timespec }

// Typing reports whether a key may have been pressed since the last call.
func (k *Keyboard) Typing() bool {
	for _, fd := range []int{unix.Stdin, unix.Stdout} {
		var stat unix.Stat_t
		if term.IsTerminal(fd) && unix.Fstat(fd, &stat) == nil {
			changed := k.lastAccess != stat.Atim
			k.lastAccess = stat.Atim
			return changed || time.Since(time.Unix(stat.Atim.Unix())).Abs() < accessTimeLag
		}
	}
	return false
}
