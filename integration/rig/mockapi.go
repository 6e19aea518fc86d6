package rig

import (
	"encoding/json"
	"io"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"claude-leash/integration/standin/spec"
)

// MockAPI is a Messages API on loopback whose model obeys the [Prompt].
type MockAPI struct {
	URL string

	t      T
	server *http.Server

	mu       sync.Mutex
	requests []Message
	gates    map[string]*Gate
}

func startMockAPI(t T) *MockAPI {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	Check(t, err)
	api := &MockAPI{URL: "http://" + listener.Addr().String(), t: t, gates: map[string]*Gate{}}
	routes := http.NewServeMux()
	routes.HandleFunc("POST /v1/messages", api.serveMessages)
	routes.HandleFunc("POST /v1/messages/count_tokens", serveJSON(`{"input_tokens":10}`))
	routes.HandleFunc("GET /", serveJSON(`{}`))
	api.server = &http.Server{Handler: routes}
	go api.server.Serve(listener)
	return api
}

func (api *MockAPI) close() { api.server.Close() }

func serveJSON(body string) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		io.WriteString(w, body)
	}
}

// Requests returns the body of every request to /v1/messages so far.
func (api *MockAPI) Requests() []Message {
	api.mu.Lock()
	defer api.mu.Unlock()
	return slices.Clone(api.requests)
}

// Turns is Requests without claude's side queries, such as for a title.
func (api *MockAPI) Turns() []Message { return slices.DeleteFunc(api.Requests(), isSideQuery) }

func isSideQuery(request Message) bool { return request.Get("tools.#").Int() == 0 }

// A Gate holds the model's reply, in silence, until the test releases it.
type Gate struct {
	// Prompt is the directive that makes a reply wait here.
	Prompt Prompt
	// Release lets the waiting replies and all later ones through.
	Release func()

	t        T
	reached  atomic.Bool
	released chan struct{}
}

// NewGate makes a closed gate.
func (api *MockAPI) NewGate() *Gate {
	name := spec.NewUUID()
	gate := &Gate{Prompt: Prompt(holdDirective + name), t: api.t, released: make(chan struct{})}
	gate.Release = sync.OnceFunc(func() { close(gate.released) })
	api.mu.Lock()
	defer api.mu.Unlock()
	api.gates[name] = gate
	return gate
}

// AwaitRequest waits until a request has reached the gate.
func (g *Gate) AwaitRequest() {
	g.t.Helper()
	Eventually(g.t, "a request at the gate", g.reached.Load)
}

func (api *MockAPI) serveMessages(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(r.Body)
	if err != nil {
		return // clients get killed here all the time
	}
	request := Message(body)
	api.mu.Lock()
	api.requests = append(api.requests, request)
	api.mu.Unlock()

	if newestPrompt(request) == string(HitLimit) {
		refuseForLimit(w)
		return
	}
	var blocks []block
	for line := range strings.SplitSeq(newestPrompt(request), "\n") {
		if text, ok := strings.CutPrefix(line, sayDirective); ok {
			blocks = append(blocks, block{Type: "text", Text: text})
		} else if call, ok := strings.CutPrefix(line, toolDirective); ok {
			name, input, _ := strings.Cut(call, " ")
			blocks = append(blocks, block{Type: "tool_use", ID: newID("toolu_"), Name: name, Input: json.RawMessage(input)})
		} else if name, ok := strings.CutPrefix(line, holdDirective); ok {
			api.waitAtGate(name, r)
		}
	}
	if blocks == nil {
		blocks = []block{{Type: "text", Text: "ok"}}
	}
	writeReply(w, request, blocks)
}

func (api *MockAPI) waitAtGate(name string, r *http.Request) {
	api.mu.Lock()
	gate, known := api.gates[name]
	api.mu.Unlock()
	if known {
		gate.reached.Store(true)
		select {
		case <-gate.released:
		case <-r.Context().Done():
		}
	}
}

// newestPrompt returns the user's text that the model has yet to answer, if any.
func newestPrompt(request Message) string {
	if isSideQuery(request) {
		return ""
	}
	for _, message := range slices.Backward(request.Get("messages").Array()) {
		switch message.Get("role").Str {
		case "assistant":
			return ""
		case "user":
			// Array gives a plain string as its only element.
			for _, part := range slices.Backward(message.Get("content").Array()) {
				text := part.Str
				if part.IsObject() {
					text = part.Get("text").Str
				}
				if part.Get("type").Str == "tool_result" || strings.Contains(text, "<task-notification>") {
					return ""
				}
				if text != "" && !strings.HasPrefix(strings.TrimSpace(text), "<system-reminder>") {
					return text
				}
			}
		}
	}
	return ""
}
