package claude

import (
	"fmt"
	"slices"
)

// Version is a release of claude. The zero Version is not known, and counts as the oldest.
type Version [3]int

// ParseVersion reads "2.1.358", whatever follows it.
func ParseVersion(text string) (v Version) {
	_, _ = fmt.Sscanf(text, "%d.%d.%d", &v[0], &v[1], &v[2])
	return v
}

// AtLeast reports whether v is no older than other.
func (v Version) AtLeast(other Version) bool { return slices.Compare(v[:], other[:]) >= 0 }

func (v Version) String() string { return fmt.Sprintf("%d.%d.%d", v[0], v[1], v[2]) }
