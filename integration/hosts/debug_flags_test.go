package hosts

import (
	"slices"
	"strings"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestAnEditorRunsStderrCarriesNoDebugStream(t *testing.T) {
	t.Parallel()
	for name, env := range map[string]rig.Env{"by default": nil, "unless asked": rig.Setting("claude_debug", "stderr")} {
		steps.InParallel(t, name, rig.Real, func(t *testing.T, box *rig.Sandbox) {
			host := box.Open(rig.Launch{Env: env}, "hello")
			host.Result()
			if stderr := host.Stderr(); env == nil && stderr != "" || env != nil && !strings.Contains(stderr, "[DEBUG]") {
				t.Errorf("stderr has %d bytes: %.300q", len(stderr), stderr)
			}
		})
	}
}

func TestOnlyAnEditorRunLosesTheDebugPair(t *testing.T) {
	t.Parallel()
	const stream, pair = "--input-format stream-json ", "--debug --debug-to-stderr"
	editor := rig.Env{"CLAUDE_CODE_ENTRYPOINT": "claude-vscode"}
	for _, c := range []struct {
		name       string
		env        rig.Env
		args, want string
	}{
		{"editor", editor, stream + pair + " --verbose", stream + "--verbose"},
		{"joined input format", editor, "--input-format=stream-json " + pair, "--input-format=stream-json"},
		{"off", editor.With(rig.Setting("claude_debug", "off")), stream + pair, stream},
		{"file", editor.With(rig.Setting("claude_debug", "file")), stream + pair, stream + "--debug"},
		{"stderr", editor.With(rig.Setting("claude_debug", "stderr")), stream + pair, stream + pair},
		{"not adjacent", editor, stream + "--debug --verbose --debug-to-stderr", stream + "--debug --verbose --debug-to-stderr"},
		{"one of the two", editor, stream + "--debug", stream + "--debug"},
		{"nested claude", editor.With(rig.Env{"CLAUDECODE": "1"}), stream + pair, stream + pair},
		{"SDK", rig.Env{"CLAUDE_CODE_ENTRYPOINT": "sdk-ts"}, stream + pair, stream + pair},
		{"one-shot command", editor, "auth status " + pair, "auth status " + pair},
	} {
		steps.InParallel(t, c.name, rig.StandIn, func(t *testing.T, box *rig.Sandbox) {
			steps.WantStatus(t, box.Exec(rig.Program{Argv: append([]string{box.Leash, box.Claude}, strings.Fields(c.args)...), Env: c.env}), 0)
			if got := steps.TheOnlyStart(t, box).Args; !slices.Equal(got, strings.Fields(c.want)) {
				t.Errorf("claude got %q, want %q", got, c.want)
			}
		})
	}
}
