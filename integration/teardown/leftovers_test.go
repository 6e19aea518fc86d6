package teardown

import (
	"slices"
	"strconv"
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/rig/steps"
)

func TestLeftoversDecidesWhatTheBashToolDetached(t *testing.T) {
	t.Parallel()
	terminated := func(host *rig.Host) { host.Process.Signal(syscall.SIGTERM) }
	for _, c := range []struct {
		name     string
		claudes  []rig.Claude
		launch   rig.Launch
		end      func(*rig.Host)
		sparedBy []string
	}{
		{"own exit", steps.EveryClaude, rig.Launch{SDK: true}, (*rig.Host).CloseInput, []string{"auto", "keep"}},
		{"own exit of an editor run", nil, rig.Launch{}, (*rig.Host).CloseInput, []string{"keep"}},
		{"signal", nil, rig.Launch{SDK: true}, terminated, []string{"keep"}},
		{"peer loss", nil, rig.Launch{SDK: true}, (*rig.Host).CloseOutput, []string{"keep"}},
	} {
		for _, setting := range []string{"auto", "kill", "keep"} {
			claudes := []rig.Claude{rig.StandIn}
			if setting == "auto" && c.claudes != nil {
				claudes = c.claudes
			}
			for _, claude := range claudes {
				steps.InParallel(t, c.name+"/"+setting+"/"+string(claude), claude, func(t *testing.T, box *rig.Sandbox) {
					box.Set("leftovers", setting)
					host := box.Open(steps.WithMCP(box, c.launch), rig.Nohup(box.Linger(rig.Linger{Name: "server", Argv: []string{"devserver"}})))
					host.Result()
					server := box.Child("server")
					box.MCP("mcp")
					c.end(host)
					host.Wait()
					if !slices.Contains(c.sparedBy, setting) {
						box.AwaitOnly()
						steps.WantNoNotice(t, host.Stderr())
						return
					}
					box.AwaitOnly(server)
					steps.WantLogged(t, box, "spared", server)
					if c.launch.SDK {
						steps.WantNotice(t, host.Stderr(), "devserver", strconv.Itoa(server.PID))
					} else {
						steps.WantNoNotice(t, host.Stderr())
					}
				})
			}
		}
	}
}

func TestACIStepLeavesItsServerForTheNext(t *testing.T) {
	t.Parallel()
	box := rig.New(t, rig.StandIn)
	start := rig.Bash(box.Linger(rig.Linger{Name: "server", Argv: []string{"devserver"}, Detach: true}))
	result := box.Exec(rig.Program{Argv: []string{box.Leash, box.StubbornMCP("mcp"), "-p", string(start)}, Pipes: true})
	steps.WantStatus(t, result, 0)
	box.AwaitOnly(box.Child("server"))
	steps.WantNotice(t, result.Stderr)
}
