package claude

import (
	"encoding/json"
	"strings"
	"unsafe"

	"github.com/tidwall/gjson"
)

// message is one line of the wire, read in place: a field is decoded only when it is asked for.
// It borrows the relay's buffer, so whatever is kept must come from text or raw, which copy.
type message struct{ gjson.Result }

func view(line []byte) message {
	return message{gjson.Result{Type: gjson.JSON, Raw: unsafe.String(unsafe.SliceData(line), len(line))}}
}

func (m message) at(path string) message { return message{m.Get(path)} }

func (m message) kind() string { return m.Get("type").Str }

func (m message) subtype() string { return m.Get("subtype").Str }

func (m message) text(path string) string { return strings.Clone(m.Get(path).Str) }

func (m message) raw() json.RawMessage { return json.RawMessage(m.Raw) }

// id returns a request or tool call ID, cut short so that no peer can make the leash store much.
func (m message) id(path string) string {
	id := m.Get(path).String()
	return strings.Clone(id[:min(len(id), 256)])
}

// valid must hold before a message may count as the end of any work.
func (m message) valid() bool { return json.Valid(unsafe.Slice(unsafe.StringData(m.Raw), len(m.Raw))) }

func (m message) items(path string) []message {
	var items []message
	if list := m.Get(path); list.IsArray() {
		list.ForEach(func(_, item gjson.Result) bool {
			items = append(items, message{item})
			return true
		})
	}
	return items
}

// object is a JSON object whose members the leash passes on without reading them.
type object map[string]json.RawMessage

func (m message) object() object {
	members := object{}
	if m.IsObject() {
		_ = json.Unmarshal(m.raw(), &members)
	}
	return members
}

func encode[Value object | string | []string | []object](value Value) json.RawMessage {
	// These types hold only strings and valid JSON.
	encoded, _ := json.Marshal(value)
	return encoded
}

func request(subtype string) object { return object{"subtype": encode(subtype)} }

func (o object) with(name string, value json.RawMessage) object {
	o[name] = value
	return o
}

func (o object) line() []byte { return append(encode(o), '\n') }

func succeeded(reply message) bool { return reply.subtype() == "success" }
