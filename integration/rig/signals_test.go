package rig_test

import (
	"os"
	"os/exec"
	"testing"

	"claude-leash/integration/rig"
)

func TestChildrenDoNotInheritIgnoredSignals(t *testing.T) {
	t.Parallel()
	const secondRun = "RIG_IGNORES_SIGNALS"
	if os.Getenv(secondRun) == "" {
		self, err := os.Executable()
		rig.Check(t, err)
		again := exec.Command("/bin/sh", "-c", `trap '' HUP INT QUIT PIPE TERM TSTP TTIN TTOU CONT; exec "$@"`, "sh", self, "-test.run="+t.Name())
		again.Env = []string{secondRun + "=1", "PATH=" + rig.SystemTools(t), "TMPDIR=" + t.TempDir()}
		if output, err := again.CombinedOutput(); err != nil {
			t.Errorf("%v: %s", err, output)
		}
		return
	}
	// Perl ignores SIGFPE by itself.
	ignored, err := exec.Command("perl", "-e", `print join " ", grep { $SIG{$_} eq "IGNORE" && $_ ne "FPE" } sort keys %SIG`).Output()
	if rig.Check(t, err); len(ignored) > 0 {
		t.Errorf("a child ignores %s", ignored)
	}
}
