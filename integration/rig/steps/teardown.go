package steps

import (
	"syscall"
	"testing"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// OpenWithTask returns a session that has a stubborn MCP server and a background task, and those processes.
func OpenWithTask(box *rig.Sandbox, launch rig.Launch) (host *rig.Host, session string, tree []rig.Process) {
	host = box.Open(WithMCP(box, launch), rig.Background(box.Linger(rig.Linger{Name: "task"})))
	session = host.Result().SessionID()
	server, helper := box.MCP("mcp")
	return host, session, []rig.Process{host.Claude(), server, helper, box.Child("task")}
}

func SilentAPICall(_ *testing.T, box *rig.Sandbox) (*rig.Host, func()) {
	gate := box.API.NewGate()
	host := box.Open(rig.Launch{}, gate.Prompt)
	gate.AwaitRequest()
	return host, func() { gate.Release(); host.Result() }
}

// DetachFromMCP returns the prompt for a daemon whose origin gives no reason to spare it.
func DetachFromMCP(box *rig.Sandbox, prefix string, linger rig.Linger) rig.Prompt {
	linger.Detach = true
	return rig.SpawnFrom(spec.FromMCP, prefix+box.Linger(linger))
}

func Terminate(host *rig.Host) {
	host.Process.Signal(syscall.SIGTERM)
	host.WantExit(143)
}

func StopProcess(t *testing.T, p rig.Process) {
	t.Helper()
	p.Signal(syscall.SIGSTOP)
	rig.Eventually(t, p.String()+" to stop", p.Stopped)
}

func SignalFront(sig syscall.Signal) func(*rig.Host) {
	return func(host *rig.Host) { host.Process.Signal(sig) }
}
