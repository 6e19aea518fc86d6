package proc

import (
	"os"
	"slices"
	"strings"
)

// feature is a part of the system that the leash can do without.
type feature string

const (
	subreaper    feature = "subreaper"
	pidfd        feature = "pidfd"
	childrenFile feature = "children"
)

func (f feature) allowed() bool {
	return !slices.Contains(strings.Split(os.Getenv(WithoutVariable), ","), string(f))
}
