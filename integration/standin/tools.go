package main

import (
	"context"
	"encoding/json"
	"os"
	"slices"
	"time"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

// taskNotification is the prompt that claude gives itself when a background task ends.
const taskNotification = "<task-notification>done</task-notification>"

type toolCall struct {
	ID    string
	Name  string
	Input json.RawMessage
}

// runTool returns what the wire carries as tool_use_result.
func (c *claude) runTool(ctx context.Context, call toolCall) spec.Object {
	input := gjson.ParseBytes(call.Input)
	switch call.Name {
	case "Bash":
		if input.Get("run_in_background").Bool() {
			return spec.Object{"backgroundTaskId": c.startTask(input.Get("command").Str)}
		}
		return spec.Object{"stdout": c.runBash(ctx, input.Get("command").Str)}
	case "CronCreate":
		recurring := input.Get("recurring").Type != gjson.False
		return spec.Object{"id": spec.NewUUID()[:8], "recurring": recurring, "durable": false, "nextFireAt": time.Now().Add(time.Hour).UnixMilli()}
	case "CronDelete":
		return spec.Object{"id": input.Get("id").Str}
	case "ScheduleWakeup":
		delay := time.Duration(input.Get("delaySeconds").Float() * float64(time.Second))
		time.AfterFunc(delay, func() { c.queue(input.Get("prompt").Str) })
		return spec.Object{"scheduledFor": time.Now().Add(delay).UnixMilli()}
	case "EnterPlanMode":
		c.setMode("plan")
		return spec.Object{}
	case spec.ToolSpawn:
		spawn := decode[spec.Spawn](input.Raw)
		child := c.shell(spawn.Origin, spawn.Command)
		check(child.Start())
		go child.Wait()
		return spec.Object{"pid": child.Process.Pid}
	case spec.ToolExit:
		c.leave(decode[spec.Exit](input.Raw).Code)
	}
	if c.callServer(call.Name) {
		return spec.Object{}
	}
	return spec.Object{"permitted": c.permitted(ctx, call)}
}

func (c *claude) runBash(ctx context.Context, command string) string {
	// A file, as with the real one: a detached child would hold a pipe open.
	output, err := os.CreateTemp("", "bash-output")
	check(err)
	defer os.Remove(output.Name())
	defer output.Close()
	child := c.shell(spec.FromBash, command)
	child.Stdout, child.Stderr = output, output
	c.startOwned(child)
	defer context.AfterFunc(ctx, func() { _ = child.Process.Kill() })()
	_ = child.Wait() // a failing command is the model's business
	text, _ := os.ReadFile(output.Name())
	return string(text)
}

func (c *claude) startTask(command string) (id string) {
	id = spec.NewUUID()[:8]
	child := c.shell(spec.FromBash, command)
	c.startOwned(child)
	c.changeTasks(func(tasks []string) []string { return append(tasks, id) })
	c.work.Go(func() {
		_ = child.Wait()
		c.changeTasks(func(tasks []string) []string {
			return slices.DeleteFunc(tasks, func(task string) bool { return task == id })
		})
		if c.streaming {
			c.queue(taskNotification)
		}
	})
	return id
}

// changeTasks sends under the lock, so that the last message always has the present set.
func (c *claude) changeTasks(change func([]string) []string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.tasks = change(c.tasks)
	tasks := []spec.Object{}
	for _, id := range c.tasks {
		tasks = append(tasks, spec.Object{"task_id": id, "task_type": "local_bash", "description": "task"})
	}
	c.send(spec.Object{"type": "system", "subtype": "background_tasks_changed", "tasks": tasks, "session_id": c.session})
}
