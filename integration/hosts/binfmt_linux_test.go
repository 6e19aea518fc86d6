package hosts

import (
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

// Under binfmt an emulator starts a program with its path as argv[0]. A guardian that took itself for a front
// would start claude with the guardian's arguments.
func TestTheGuardianKnowsItsRoleWithoutItsName(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	commandLine := steps.TextOfFile(t, "/proc/"+steps.PidOf(box.Open(rig.Launch{}).Guardian())+"/cmdline")
	argv := strings.Split(strings.TrimSuffix(commandLine, "\x00"), "\x00")
	argv[0] = box.Leash
	// It leaves at once, because its parent is not the front that the arguments name.
	steps.WantStatus(t, box.Exec(rig.Program{Argv: argv}), 1)
	steps.TheOnlyStart(t, box)
}
