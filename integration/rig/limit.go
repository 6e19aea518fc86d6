package rig

import (
	"io"
	"net/http"
	"strconv"
	"time"
)

// HitLimit makes the API refuse the prompt as it does when a subscriber's usage limit resets in an hour.
const HitLimit Prompt = "LIMIT"

// Subscribe has later claudes sign in with a subscription, and not with an API key.
func (s *Sandbox) Subscribe() {
	delete(s.Env, "ANTHROPIC_API_KEY")
	s.Env = s.Env.With(Env{"CLAUDE_CODE_OAUTH_TOKEN": "dummy", "CLAUDE_CODE_SUBSCRIPTION_TYPE": "pro"})
}

func refuseForLimit(w http.ResponseWriter) {
	reset := strconv.FormatInt(time.Now().Add(time.Hour).Unix(), 10)
	for name, value := range map[string]string{
		"status": "rejected", "reset": reset, "representative-claim": "five_hour",
		"5h-status": "rejected", "5h-reset": reset, "5h-utilization": "1.0", "overage-status": "rejected",
	} {
		w.Header().Set("anthropic-ratelimit-unified-"+name, value)
	}
	w.Header().Set("x-should-retry", "false")
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(http.StatusTooManyRequests)
	io.WriteString(w, `{"type":"error","error":{"type":"rate_limit_error","message":"limit"}}`)
}
