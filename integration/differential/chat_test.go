package differential

import (
	"slices"
	"strings"
	"syscall"

	"claude-leash/integration/rig"
	"claude-leash/integration/standin/spec"
)

// A chat is a session on the wire. Its own methods pause before they act, and those of its Host do not.
type chat struct {
	*rig.Host
	p *play
}

// open starts claude as the VS Code extension does.
func (p *play) open(args ...string) chat { return p.launch(rig.Launch{Args: args}, nil) }

// openSDK starts claude as an SDK does.
func (p *play) openSDK(args ...string) chat { return p.launch(rig.Launch{SDK: true, Args: args}, nil) }

func (p *play) launch(launch rig.Launch, initialize rig.Object) chat {
	return p.start(p.program(launch), initialize)
}

func (p *play) program(launch rig.Launch) rig.Program {
	launch.Bare, launch.Args = p.bare, slices.Concat(launch.Args, p.install())
	return p.Program(launch)
}

func (p *play) start(program rig.Program, initialize rig.Object) chat {
	c := chat{&rig.Host{Run: p.Spawn(program)}, p}
	c.Call("initialize", initialize)
	p.WriteFile(p.initializedMark(), "", 0o644)
	if len(p.servers) > 0 {
		c.pollUntil("mcp_status", func(reply rig.Message) bool { return !strings.Contains(string(reply), `"pending"`) })
	}
	return c
}

// pollPrefix begins the ID of a request that is repeated until claude has caught up. How often is up to the machine.
const pollPrefix = "poll-"

func (c chat) pollUntil(subtype string, done func(reply rig.Message) bool) {
	c.p.t.Helper()
	rig.Eventually(c.p.t, "the right reply to "+subtype, func() bool {
		id := pollPrefix + spec.NewUUID()
		c.Send(rig.Object{"type": "control_request", "request_id": id, "request": rig.Object{"subtype": subtype}})
		return done(c.Reply(id))
	})
}

func (c chat) pause() {
	c.p.t.Helper()
	c.p.pause()
}

// say runs a turn for each prompt.
func (c chat) say(prompts ...rig.Prompt) {
	c.p.t.Helper()
	for _, prompt := range prompts {
		c.pause()
		c.Ask(prompt)
	}
}

func (c chat) call(subtype string, fields rig.Object) {
	c.p.t.Helper()
	c.pause()
	c.Call(subtype, fields)
}

// grant runs a turn in which the host answers a question with these updates.
func (c chat) grant(updates ...rig.Object) {
	c.p.t.Helper()
	c.pause()
	c.Prompt(write(c.p.Path("outside", "note"), "text"))
	c.Allow(c.Await(rig.KindQuestion), updates...)
	c.Result()
}

// delegate runs a turn that starts a subagent with this prompt, and then the turn that takes its report.
func (c chat) delegate(model string, prompt rig.Prompt) {
	c.p.t.Helper()
	gate := c.p.API.NewGate()
	c.say(rig.UseTool("Agent", rig.Object{"description": "test agent", "model": model, "prompt": rig.Together(prompt, gate.Prompt)}))
	gate.AwaitRequest()
	gate.Release()
	c.Result()
}

// interrupt starts a turn, and interrupts it while the model is silent.
func (c chat) interrupt() {
	c.p.t.Helper()
	gate := c.p.API.NewGate()
	c.pause()
	c.Prompt(rig.Together("a turn that is interrupted", gate.Prompt))
	gate.AwaitRequest()
	c.Call("interrupt", nil)
	c.Result()
	gate.Release()
}

// close ends the session as a host does.
func (c chat) close() {
	c.p.t.Helper()
	c.end(c.CloseInput)
}

// terminate ends it as a host does that cannot wait.
func (c chat) terminate() {
	c.p.t.Helper()
	c.end(func() { c.Process.Signal(syscall.SIGTERM) })
}

func (c chat) end(ask func()) {
	c.p.t.Helper()
	c.pause()
	ask()
	c.p.observe("the run ends with " + c.Wait().String())
	c.p.finish(c.Run)
}

// finish takes down what the host got.
func (p *play) finish(run *rig.Run) {
	p.wire = run.Messages()
	for _, message := range p.wire {
		if message.Is("system/task_started") {
			p.tasks = append(p.tasks, message.Get("task_id").Str)
		}
	}
	for line := range strings.Lines(run.Stderr()) {
		if strings.HasPrefix(line, "claude-leash:") {
			p.observe(line)
		}
	}
}

func read(path string) rig.Prompt { return rig.UseTool("Read", rig.Object{"file_path": path}) }

func write(path, content string) rig.Prompt {
	return rig.UseTool("Write", rig.Object{"file_path": path, "content": content})
}

func edit(path, from, to string) rig.Prompt {
	return rig.UseTool("Edit", rig.Object{"file_path": path, "old_string": from, "new_string": to})
}

func useSkill(name string) rig.Prompt { return rig.UseTool("Skill", rig.Object{"skill": name}) }

func count(server string) rig.Prompt { return rig.UseTool("mcp__"+server+"__count", rig.Object{}) }

func sessionRule(behavior, tool, content string) rig.Object {
	return rig.Object{"type": "addRules", "behavior": behavior, "destination": "session", "rules": []rig.Object{{"toolName": tool, "ruleContent": content}}}
}

func sessionFolder(path string) rig.Object {
	return rig.Object{"type": "addDirectories", "destination": "session", "directories": []string{path}}
}
