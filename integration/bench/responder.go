//go:build linux

package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"os"
	"strings"

	"claude-leash/integration/rig"
)

// responderRole, as the first argument, makes this program a claude that only writes prepared lines.
// The stand-in would hide the relay behind its own work.
const responderRole = "respond"

// A shape is a line of the wire, as claude 2.1.358 lays it out, with a hole for text.
type shape string

const (
	wireIDs = `"session_id":"7b1e4c52-3f0a-4d8e-9a61-52c0de7a91b3","uuid":"0c9d2e64-81b7-4f35-b2aa-6e1f7d3c4a58"}` + "\n"

	promptLine    shape = `{"type":"user","message":{"role":"user","content":[{"type":"text","text":"%s"}]},"parent_tool_use_id":null,` + wireIDs
	deltaLine     shape = `{"type":"stream_event","event":{"type":"content_block_delta","index":0,"delta":{"type":"text_delta","text":"%s"}},"parent_tool_use_id":null,` + wireIDs
	assistantLine shape = `{"type":"assistant","message":{"id":"msg_01","type":"message","role":"assistant","model":"claude","content":[{"type":"text","text":"%s"}],"stop_reason":null,"usage":{"input_tokens":10,"output_tokens":5}},"parent_tool_use_id":null,` + wireIDs
	toolLine      shape = `{"type":"user","message":{"role":"user","content":[{"tool_use_id":"toolu_01","type":"tool_result","content":"%s"}]},"parent_tool_use_id":null,"tool_use_result":{"interrupted":false},` + wireIDs
	resultLine    shape = `{"type":"result","subtype":"success","is_error":false,"duration_ms":9,"num_turns":1,"result":"%s","total_cost_usd":0.01,"usage":{"input_tokens":10,"output_tokens":5},"permission_denials":[],` + wireIDs
	initLine      shape = `{"type":"system","subtype":"init","cwd":"/project","tools":["Bash","%s"],"mcp_servers":[],"model":"claude","permissionMode":"default",` + wireIDs
	stateLine     shape = `{"type":"system","subtype":"session_state_changed","state":"%s",` + wireIDs
)

// sized returns a line of exactly that length. After opening, its text is like source code, with the escapes that this brings.
func (s shape) sized(length int, opening string) []byte {
	const code = `\tif name := \"value\"; len(name) > limit { return errors.New(name) } // a remark\n`
	room := length - len(s) + len("%s") - len(opening)
	return fmt.Appendf(nil, string(s), opening+strings.Repeat(code, room/len(code))+strings.Repeat(".", room%len(code)))
}

// An order tells the responder what to write for a prompt. It stands at the start of the prompt's text.
type order struct {
	reply         reply
	length, count int
}

type reply int

const (
	// resultOnly is one result of the given length.
	resultOnly reply = iota
	// wholeTurn is all that claude writes for a short answer, a write for each line.
	wholeTurn
	// These are count lines of the given length, in large writes, and then a result.
	deltas
	answers
	toolOutputs
)

const (
	orderFormat = "ORDER %d %d %d "
	shortLine   = 512
	largeWrite  = 64 << 10
)

func (o order) prompt(length int) []byte {
	return promptLine.sized(length, fmt.Sprintf(orderFormat, o.reply, o.length, o.count))
}

// writes is what the responder does for the order.
func (o order) writes() [][]byte {
	switch o.reply {
	case resultOnly:
		return [][]byte{resultLine.sized(o.length, "")}
	case wholeTurn:
		return [][]byte{
			fmt.Appendf(nil, string(stateLine), "running"), initLine.sized(o.length, ""), assistantLine.sized(o.length, ""),
			resultLine.sized(o.length, ""), fmt.Appendf(nil, string(stateLine), "idle"),
		}
	}
	line := map[reply]shape{deltas: deltaLine, answers: assistantLine, toolOutputs: toolLine}[o.reply].sized(o.length, "")
	perWrite := max(1, largeWrite/o.length)
	block := bytes.Repeat(line, perWrite)
	var writes [][]byte
	for left := o.count; left > 0; left -= perWrite {
		writes = append(writes, block[:min(left, perWrite)*o.length])
	}
	return append(writes, resultLine.sized(shortLine, ""))
}

// size is the number of bytes that the order brings.
func (o order) size() (total int) {
	for _, data := range o.writes() {
		total += len(data)
	}
	return total
}

func respond() {
	input := bufio.NewReaderSize(os.Stdin, largeWrite)
	prepared := map[string][][]byte{
		"": {[]byte(`{"type":"control_response","response":{"subtype":"success","request_id":` + string(initialized) + `,"response":{}}}` + "\n")},
	}
	for {
		piece, err := input.ReadSlice('\n')
		// The key is the order up to its padding, and empty for initialize, which has none.
		_, text, _ := bytes.Cut(piece, []byte(`"text":"`))
		key, _, _ := bytes.Cut(text, []byte(`\`))
		writes, known := prepared[string(key)]
		if !known {
			var o order
			if _, err := fmt.Sscanf(string(key), orderFormat, &o.reply, &o.length, &o.count); err != nil {
				panic(err)
			}
			writes = o.writes()
			prepared[string(key)] = writes
		}
		for errors.Is(err, bufio.ErrBufferFull) {
			_, err = input.ReadSlice('\n')
		}
		if err != nil {
			return
		}
		for _, data := range writes {
			os.Stdout.Write(data)
		}
	}
}

// responder starts it as an editor run's claude.
func (l lab) responder(w wrapper) *session {
	self, err := os.Executable()
	rig.Check(l.t, err)
	program := l.editorRun(bare, rig.Launch{})
	program.Argv = l.wrap(w, append([]string{self, responderRole}, program.Argv[1:]...)...)
	return l.connect(program)
}
