package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"

	"github.com/waygate/waygate/internal/web"
)

// chatRequest is the part of a chat completion request that the stand-in knows.
type chatRequest struct {
	Model               string          `json:"model"`
	MaxTokens           int             `json:"max_tokens"`
	MaxCompletionTokens int             `json:"max_completion_tokens"`
	Temperature         float64         `json:"temperature"`
	ReasoningEffort     string          `json:"reasoning_effort"`
	ToolChoice          json.RawMessage `json:"tool_choice"`
	Stream              bool            `json:"stream"`
	StreamOptions       *struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	Tools []struct {
		Type     string `json:"type"`
		Function struct {
			Name        string          `json:"name"`
			Description string          `json:"description"`
			Parameters  json.RawMessage `json:"parameters"`
		} `json:"function"`
	} `json:"tools"`
	Messages []struct {
		Role    string     `json:"role"`
		Content Content    `json:"content"`
		Calls   []chatCall `json:"tool_calls"`
		CallID  string     `json:"tool_call_id"`
		chatReasoning
	} `json:"messages"`
}

// chatReasoning holds the model's thinking, in the field that each provider uses.
type chatReasoning struct {
	Details   json.RawMessage `json:"reasoning_details,omitempty"`
	Reasoning string          `json:"reasoning,omitempty"`
	Thought   string          `json:"reasoning_content,omitempty"`
}

type chatCall struct {
	Index    int          `json:"index"`
	ID       string       `json:"id"`
	Type     string       `json:"type"`
	Function chatFunction `json:"function"`
}

type chatFunction struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

type chatResponse struct {
	ID      string       `json:"id"`
	Object  string       `json:"object"`
	Model   string       `json:"model"`
	Choices []chatChoice `json:"choices"`
	Usage   *chatUsage   `json:"usage"`
}

type chatChoice struct {
	Index        int        `json:"index"`
	Message      *chatReply `json:"message,omitempty"`
	Delta        *chatReply `json:"delta,omitempty"`
	FinishReason string     `json:"finish_reason,omitempty"`
}

type chatReply struct {
	Role    string     `json:"role,omitempty"`
	Content string     `json:"content,omitempty"`
	Calls   []chatCall `json:"tool_calls,omitempty"`
	chatReasoning
}

type chatUsage struct {
	Prompt     int `json:"prompt_tokens"`
	Completion int `json:"completion_tokens"`
	Total      int `json:"total_tokens"`
}

var finishReasons = map[string]string{"tool_use": "tool_calls", "max_tokens": "length", "refusal": "content_filter"}

func parseChat(body []byte) (c chatRequest, err error) {
	if err := decodeStrictly(body, &c); err != nil {
		return c, err
	}
	if c.StreamOptions != nil && !c.Stream {
		return c, errors.New("stream_options: only allowed when stream is enabled")
	}
	return c, c.translate().check()
}

// translate returns the same request in the Messages API's terms, for the checks and the script.
func (c chatRequest) translate() Request {
	r := Request{Model: c.Model, MaxTokens: cmp.Or(c.MaxTokens, c.MaxCompletionTokens, math.MaxInt32), Stream: c.Stream}
	for _, tool := range c.Tools {
		r.Tools = append(r.Tools, Tool{Name: tool.Function.Name, Description: tool.Function.Description, InputSchema: tool.Function.Parameters})
	}
	for i, message := range c.Messages {
		content := slices.DeleteFunc(slices.Clone(message.Content), func(b Block) bool { return b.Type == "text" && b.Text == "" })
		for _, call := range message.Calls {
			content = append(content, Block{Type: "tool_use", ID: call.ID, Name: call.Function.Name, Input: json.RawMessage(call.Function.Arguments)})
		}
		switch message.Role {
		case "system":
			r.System = append(r.System, content...)
		case "tool":
			if i == 0 || c.Messages[i-1].Role != "tool" {
				r.Messages = append(r.Messages, Message{Role: "user"})
			}
			results := &r.Messages[len(r.Messages)-1]
			results.Content = append(results.Content, Block{Type: "tool_result", ToolUseID: message.CallID, Content: content})
		default:
			r.Messages = append(r.Messages, Message{Role: message.Role, Content: content})
		}
	}
	return r
}

func (s *Server) chatCompletions(w http.ResponseWriter, r *http.Request, p Provider) {
	request, ok := accept(s, w, r, parseChat)
	if !ok {
		return
	}
	if failure := p.refusal(request); failure != nil {
		fail(w, *failure)
		return
	}
	if p == OpenRouter {
		w = alwaysOK{w}
	}
	if answer, ok := s.answer(w, r, p.shownToModel(request.translate())); ok {
		request.send(w, answer, p)
	}
}

func (c chatRequest) send(w http.ResponseWriter, answer response, p Provider) {
	reply := &chatReply{Role: "assistant", Content: answer.Content.Text()}
	for i, call := range answer.Content.only("tool_use") {
		reply.Calls = append(reply.Calls, chatCall{i, call.ID, "function", chatFunction{call.Name, string(call.Input)}})
	}
	reason := cmp.Or(finishReasons[answer.StopReason], "stop")
	reason = p.addQuirks(reply, reason, answer.Content.only("thinking"))
	used := &chatUsage{answer.Usage.Input, answer.Usage.Output, answer.Usage.Input + answer.Usage.Output}
	if !c.Stream {
		web.WriteJSON(w, http.StatusOK, chatResponse{answer.ID, "chat.completion", c.Model, []chatChoice{{Message: reply, FinishReason: reason}}, used})
		return
	}
	chunk := func(choices []chatChoice, used *chatUsage) {
		sendEvent(w, "", chatResponse{answer.ID, "chat.completion.chunk", c.Model, choices, used})
	}
	chunk([]chatChoice{{Delta: reply}}, nil)
	chunk([]chatChoice{{Delta: &chatReply{}, FinishReason: reason}}, nil)
	if c.StreamOptions != nil && c.StreamOptions.IncludeUsage {
		chunk([]chatChoice{}, used)
	}
	fmt.Fprint(w, "data: [DONE]\n\n")
}
