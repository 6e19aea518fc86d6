package rig

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"slices"

	"claude-leash/integration/standin/spec"
)

// A block is a piece of the model's reply: text or a tool call.
type block struct {
	Type  string          `json:"type"`
	Text  string          `json:"text,omitempty"`
	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`
}

func newID(prefix string) string { return prefix + rand.Text() }

// writeReply answers with one message, or with server-sent events if the request asks for a stream.
func writeReply(w http.ResponseWriter, request Message, blocks []block) {
	stopReason := "end_turn"
	if slices.ContainsFunc(blocks, func(b block) bool { return b.Type == "tool_use" }) {
		stopReason = "tool_use"
	}
	usage := Object{"input_tokens": 10, "output_tokens": 5}
	message := Object{
		"id": newID("msg_"), "type": "message", "role": "assistant", "model": request.Get("model").Str,
		"content": blocks, "stop_reason": stopReason, "stop_sequence": nil, "usage": usage,
	}
	if !request.Get("stream").Bool() {
		serveJSON(spec.JSON(message))(w, nil)
		return
	}

	w.Header().Set("Content-Type", "text/event-stream")
	message["content"], message["stop_reason"] = []block{}, nil
	writeEvent(w, "message_start", Object{"message": message})
	for index, b := range blocks {
		empty, delta := Object{"type": "text", "text": ""}, Object{"type": "text_delta", "text": b.Text}
		if b.Type == "tool_use" {
			empty = Object{"type": b.Type, "id": b.ID, "name": b.Name, "input": Object{}}
			delta = Object{"type": "input_json_delta", "partial_json": string(b.Input)}
		}
		writeEvent(w, "content_block_start", Object{"index": index, "content_block": empty})
		writeEvent(w, "content_block_delta", Object{"index": index, "delta": delta})
		writeEvent(w, "content_block_stop", Object{"index": index})
	}
	writeEvent(w, "message_delta", Object{"delta": Object{"stop_reason": stopReason, "stop_sequence": nil}, "usage": usage})
	writeEvent(w, "message_stop", Object{})
}

func writeEvent(w io.Writer, name string, data Object) {
	data["type"] = name
	fmt.Fprintf(w, "event: %s\ndata: %s\n\n", name, spec.JSON(data))
}
