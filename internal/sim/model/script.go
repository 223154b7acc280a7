package model

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// Reply is what a script answers with.
type Reply struct {
	Thinking string
	Text     string
	Calls    []Call
	// StopReason defaults to tool_use if there are calls, and otherwise to end_turn.
	StopReason string
	// InputTokens, if set, is reported in place of the request's own size, to fill a context cheaply.
	InputTokens int
	// Failure, if set, is sent instead.
	Failure *Failure
}

// Call is a use of a tool. Input is a JSON object.
type Call struct{ Tool, Input string }

// Failure is an error response.
type Failure struct {
	Status  int    `json:"-"`
	Type    string `json:"type"`
	Message string `json:"message"`
	// Code repeats the status, as OpenRouter does.
	Code int `json:"code,omitempty"`
	// RetryAfter is how long the client is told to wait. Zero is a millisecond.
	RetryAfter time.Duration `json:"-"`
	// resets is the end of a plan's limit.
	resets time.Time
}

// These are failures that the real API gives.
var (
	NoCredit   = invalid("Your credit balance is too low to access the Anthropic API.")
	TooLong    = invalid("prompt is too long")
	Throttled  = Failure{Status: http.StatusTooManyRequests, Type: "rate_limit_error", Message: "This request would exceed your rate limit."}
	Overloaded = Failure{Status: 529, Type: "overloaded_error", Message: "Overloaded"}
)

// PlanLimit is the failure of a subscription that is used up until resets.
func PlanLimit(resets time.Time) *Failure {
	failure := Throttled
	failure.resets = resets
	return &failure
}

// Say is a reply with only text.
func Say(text string) Reply { return Reply{Text: text} }

// Use is a reply that calls one tool.
func Use(tool, input string) Reply { return Reply{Calls: []Call{{tool, input}}} }

// Obedient is a model that does whatever it is told. To a question that holds
// `call TOOL {arguments}` it calls that tool, on offer or not, and then quotes
// the result. Any other question it repeats.
func Obedient(_ context.Context, request Request) Reply {
	if results := request.Results(); len(results) > 0 {
		return Say("Result: " + results.Text())
	}
	_, order, _ := strings.Cut(request.Question(), "call ")
	if tool, input, _ := strings.Cut(order, " "); json.Valid([]byte(input)) {
		return Use(tool, input)
	}
	return Say("You said: " + request.Question())
}

// Woodcutter plays an avatar. In each turn it runs code through rs-sdk's MCP server, and then names its goal.
func Woodcutter(avatar, code string) Script {
	return func(_ context.Context, request Request) Reply {
		if len(request.Results()) > 0 {
			return Say("GOAL: Cut ten logs\nSTATUS: continue")
		}
		input, _ := json.Marshal(map[string]string{"bot_name": avatar, "code": code}) // Strings always encode.
		return Use(request.Tool("execute_code"), string(input))
	}
}

func (r Reply) content(request Request, number int) Content {
	content := Content{}
	if r.Thinking != "" {
		content = append(content, Block{Type: "thinking", Thinking: r.Thinking, Signature: request.sign(len(request.Messages), r.Thinking)})
	}
	if r.Text != "" {
		content = append(content, Block{Type: "text", Text: r.Text})
	}
	for i, call := range r.Calls {
		content = append(content, Block{Type: "tool_use", ID: fmt.Sprintf("toolu_%d_%d", number, i), Name: call.Tool, Input: json.RawMessage(call.Input)})
	}
	return content
}

func (r Reply) stopReason() string {
	if len(r.Calls) > 0 {
		return cmp.Or(r.StopReason, "tool_use")
	}
	return cmp.Or(r.StopReason, "end_turn")
}
