package sysmem

import "claude-leash/lifecycle"

func systemPools() []lifecycle.Pool { return poolsBelow("") }
