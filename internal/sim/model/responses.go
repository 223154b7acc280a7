package model

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/web"
)

// responsesRequest is the part of a request to OpenAI's Responses API that the stand-in knows.
type responsesRequest struct {
	Model     string `json:"model"`
	MaxTokens int    `json:"max_output_tokens"`
	Stream    bool   `json:"stream"`
	// Coding agents also send the fields in this group.
	CacheKey     string          `json:"prompt_cache_key"`
	ToolChoice   json.RawMessage `json:"tool_choice"`
	Reasoning    json.RawMessage `json:"reasoning"`
	Text         json.RawMessage `json:"text"`
	Store        *bool           `json:"store"`
	Include      []string        `json:"include"`
	Instructions string          `json:"instructions"`
	Tools        []struct {
		Type        string          `json:"type"`
		Name        string          `json:"name"`
		Description string          `json:"description"`
		Parameters  json.RawMessage `json:"parameters"`
		Strict      *bool           `json:"strict"`
	} `json:"tools"`
	Input []responsesItem `json:"input"`
}

// responsesItem is a message, reasoning, a function call or a call's result.
type responsesItem struct {
	Type      string  `json:"type"`
	ID        string  `json:"id,omitempty"`
	Role      string  `json:"role,omitempty"`
	Content   Content `json:"content,omitempty"`
	Encrypted string  `json:"encrypted_content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments *string `json:"arguments,omitempty"`
	Summary   []Block `json:"summary,omitzero"`
	Status    string  `json:"status,omitempty"`
	Output    *string `json:"output,omitempty"`
}

type responsesReply struct {
	ID         string            `json:"id"`
	Model      string            `json:"model"`
	Created    int64             `json:"created_at"`
	Status     string            `json:"status"`
	Incomplete map[string]string `json:"incomplete_details"`
	Output     []responsesItem   `json:"output"`
	Usage      usage             `json:"usage"`
}

var incompleteReasons = map[string]string{"max_tokens": "max_output_tokens", "refusal": "content_filter"}

func parseResponses(body []byte) (c responsesRequest, err error) {
	if err := decodeStrictly(body, &c); err != nil {
		return c, err
	}
	if c.Store == nil || *c.Store {
		return c, errors.New("store: the stand-in keeps nothing, so it must be false")
	}
	for _, tool := range c.Tools {
		if tool.Strict == nil || *tool.Strict {
			return c, errors.New("tools: a strict tool, which is the default, must require every property")
		}
	}
	for i, item := range c.Input {
		// Each item's id ends with that of its response.
		_, response, _ := strings.Cut(item.ID, ".")
		hasReasoning := slices.ContainsFunc(c.Input[:i+1], func(r responsesItem) bool { return r.ID == "rs."+response && r.Encrypted != "" })
		if item.ID != "" && currentOpenAIModel.MatchString(c.Model) && !hasReasoning {
			return c, fmt.Errorf("Item '%s' was provided without its required 'reasoning' item, with encrypted_content", item.ID)
		}
	}
	return c, c.translate().check()
}

// translate returns the same request in the Messages API's terms, for the checks and the script.
func (c responsesRequest) translate() Request {
	r := Request{Model: c.Model, MaxTokens: cmp.Or(c.MaxTokens, math.MaxInt32)}
	if c.Instructions != "" {
		r.System = Content{{Type: "text", Text: c.Instructions}}
	}
	for _, tool := range c.Tools {
		r.Tools = append(r.Tools, Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters})
	}
	for _, item := range c.Input {
		role, block := item.Role, Block{Type: "text", Text: item.Content.Text()}
		switch {
		case item.Type == "reasoning":
			continue
		case item.Role == "developer" || item.Role == "system":
			r.System = append(r.System, block)
			continue
		case item.Type == "function_call" && item.Arguments != nil:
			role, block = "assistant", Block{Type: "tool_use", ID: item.CallID, Name: item.Name, Input: json.RawMessage(*item.Arguments)}
			// OpenAI accepts whatever arguments its model wrote, even invalid JSON.
			if !json.Valid(block.Input) {
				block.Input = json.RawMessage("{}")
			}
		case item.Type == "function_call_output" && item.Output != nil:
			role, block = "user", Block{Type: "tool_result", ToolUseID: item.CallID, Content: Content{{Type: "text", Text: *item.Output}}}
		}
		if len(r.Messages) == 0 || r.last().Role != role {
			r.Messages = append(r.Messages, Message{Role: role})
		}
		last := &r.Messages[len(r.Messages)-1]
		last.Content = append(last.Content, block)
	}
	return r
}

func (s *Server) responses(w http.ResponseWriter, r *http.Request) {
	request, ok := accept(s, w, r, parseResponses)
	if !ok {
		return
	}
	reasons, wantsReasoning := currentOpenAIModel.MatchString(request.Model), slices.Contains(request.Include, "reasoning.encrypted_content")
	failure := OpenAI.unknownModel(request.Model)
	if failure == nil && wantsReasoning && !reasons {
		failure = new(invalid("Encrypted content is not supported with this model."))
	}
	if failure != nil {
		fail(w, *failure)
		return
	}
	answer, ok := s.answer(w, r, request.translate())
	if !ok {
		return
	}
	reply := responsesReply{ID: answer.ID, Model: request.Model, Created: time.Now().Unix(), Status: "completed", Output: []responsesItem{}, Usage: answer.Usage}
	if reason := incompleteReasons[answer.StopReason]; reason != "" {
		reply.Status, reply.Incomplete = "incomplete", map[string]string{"reason": reason}
	}
	if reasons {
		reasoning := responsesItem{Type: "reasoning", ID: "rs." + answer.ID, Summary: []Block{}}
		if wantsReasoning {
			reasoning.Encrypted = "sealed"
		}
		reply.Output = append(reply.Output, reasoning)
	}
	if text := answer.Content.Text(); strings.TrimSpace(text) != "" {
		reply.Output = append(reply.Output, responsesItem{Type: "message", ID: "msg." + answer.ID, Role: "assistant", Content: Content{{Type: "output_text", Text: text}}})
	}
	for i, call := range answer.Content.only("tool_use") {
		reply.Output = append(reply.Output, responsesItem{Type: "function_call", ID: fmt.Sprint("fc", i, ".", answer.ID), CallID: call.ID, Name: call.Name, Arguments: new(string(call.Input)), Status: "completed"})
	}
	if request.Stream {
		reply.stream(w)
	} else {
		web.WriteJSON(w, http.StatusOK, reply)
	}
}
