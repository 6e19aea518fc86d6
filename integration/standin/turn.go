package main

import (
	"context"
	"io"
	"net/http"
	"os"
	"strings"
	"time"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

func (c *claude) queue(prompt string) {
	c.work.Add(1)
	c.prompts <- prompt
}

func (c *claude) takeTurns() {
	for prompt := range c.prompts {
		c.turn(prompt)
		c.work.Done()
	}
}

// turn runs one prompt to its result, and returns the last thing said.
func (c *claude) turn(prompt string) string {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	c.mu.Lock()
	c.interrupt = cancel
	begin := spec.Object{"subtype": "init", "cwd": c.dir, "model": c.model, "permissionMode": c.mode}
	c.mu.Unlock()

	c.setState("running")
	defer c.setState("idle")
	defer time.Sleep(c.quirks.LateIdle)
	if prompt == "/clear" {
		c.tell("conversation_reset", spec.Object{"new_conversation_id": spec.NewUUID()})
		c.enterSession(spec.NewUUID(), nil)
		c.tell("system", begin)
		c.tell("result", spec.Object{"subtype": "success", "is_error": false, "result": ""})
		return ""
	}
	c.tell("system", begin)
	message := spec.Object{"role": "user", "content": prompt}
	c.remember(message)
	if c.args.has("--replay-user-messages") && prompt != taskNotification {
		c.tell("user", spec.Object{"message": message, "parent_tool_use_id": nil, "isReplay": true})
	}
	said, err := c.followModel(ctx)
	if err != nil {
		c.tell("result", spec.Object{"subtype": "error_during_execution", "is_error": true, "errors": []string{err.Error()}})
		return err.Error()
	}
	c.tell("result", spec.Object{"subtype": "success", "is_error": false, "result": said})
	return said
}

// followModel calls the API and runs its tools, until a reply has none.
func (c *claude) followModel(ctx context.Context) (string, error) {
	for {
		reply, err := c.callAPI(ctx)
		if err != nil {
			return "", err
		}
		content := reply.Get("content")
		c.remember(spec.Object{"role": "assistant", "id": reply.Get("id").Str, "content": content.Value()})
		c.tell("assistant", spec.Object{"message": reply.Value(), "parent_tool_use_id": nil})
		calls := content.Get(`#(type=="tool_use")#`).Array()
		if len(calls) == 0 {
			return textOf(content), nil
		}
		for _, block := range calls {
			call := decode[toolCall](block.Raw)
			outcome := c.runTool(ctx, call)
			message := spec.Object{"role": "user", "content": []spec.Object{{"type": "tool_result", "tool_use_id": call.ID, "content": spec.JSON(outcome)}}}
			c.rememberResult(message, outcome)
			c.tell("user", spec.Object{"message": message, "parent_tool_use_id": nil, "tool_use_result": outcome})
		}
	}
}

func (c *claude) callAPI(ctx context.Context) (gjson.Result, error) {
	c.mu.Lock()
	body := spec.JSON(spec.Object{"model": c.model, "messages": c.history, "tools": []spec.Object{{"name": "Bash"}}})
	c.mu.Unlock()
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, os.Getenv("ANTHROPIC_BASE_URL")+"/v1/messages", strings.NewReader(body))
	if err != nil {
		return gjson.Result{}, err
	}
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return gjson.Result{}, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(response.Body)
	return gjson.ParseBytes(reply), err
}
