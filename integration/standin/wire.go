package main

import (
	"bufio"
	"context"
	"fmt"
	"os"

	"github.com/tidwall/gjson"

	"claude-leash/integration/standin/spec"
)

// send writes one message. Keys come out sorted, so "type" is rarely the first.
func (c *claude) send(message spec.Object) {
	if !c.streaming {
		return
	}
	if c.quirks.ForeignWire {
		message["type"] = fmt.Sprint("future_", message["type"])
	}
	line := spec.JSON(message) + "\n"
	if c.quirks.UnknownMessages {
		line = `{"type":"weather_report","subtype":"init","state":["fog"],"session_id":7}` + "\n" + line
	}
	c.output.Lock()
	defer c.output.Unlock()
	_, _ = os.Stdout.WriteString(line) // the host may be gone
}

// tell sends a message that belongs to the conversation.
func (c *claude) tell(kind string, message spec.Object) {
	message["type"], message["session_id"], message["uuid"] = kind, c.sessionID(), spec.NewUUID()
	c.send(message)
}

// setState publishes the turn's state in the registry and, if the host asked for that, on the wire.
func (c *claude) setState(state string) {
	c.register(map[string]string{"running": "busy", "requires_action": "waiting", "idle": "idle"}[state])
	if os.Getenv("CLAUDE_CODE_SDK_READS_SESSION_STATE") != "" {
		c.tell("system", spec.Object{"subtype": "session_state_changed", "state": state})
	}
}

func (c *claude) readWire() {
	input := bufio.NewReader(os.Stdin)
	for {
		line, err := input.ReadString('\n')
		message := gjson.Parse(line)
		switch message.Get("type").Str {
		case "user":
			c.queue(textOf(message.Get("message.content")))
		case "control_request":
			c.control(message.Get("request_id").Str, message.Get("request"))
		case "control_response":
			c.deliverAnswer(message)
		}
		if err != nil {
			return
		}
	}
}

// textOf returns the text of a message's content, which is a string or a list of blocks.
func textOf(content gjson.Result) string {
	if content.IsArray() {
		return content.Get(`#(type=="text").text`).Str
	}
	return content.Str
}

// ask sends a control request and returns the host's answer, which is empty after an interrupt.
func (c *claude) ask(ctx context.Context, request spec.Object) gjson.Result {
	id, answer := spec.NewUUID(), make(chan string, 1)
	c.mu.Lock()
	c.questions[id] = answer
	c.mu.Unlock()
	c.setState("requires_action")
	defer c.setState("running")
	c.send(spec.Object{"type": "control_request", "request_id": id, "request": request})
	select {
	case text := <-answer:
		return gjson.Parse(text)
	case <-ctx.Done():
		c.send(spec.Object{"type": "control_cancel_request", "request_id": id})
		return gjson.Result{}
	}
}

func (c *claude) deliverAnswer(message gjson.Result) {
	id := message.Get("response.request_id").Str
	c.mu.Lock()
	answer, asked := c.questions[id]
	delete(c.questions, id)
	c.mu.Unlock()
	if !asked {
		return
	}
	if c.args.has("--replay-user-messages") {
		c.send(decode[spec.Object](message.Raw))
	}
	answer <- message.Get("response.response").Raw
}
