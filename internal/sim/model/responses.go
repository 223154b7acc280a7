package model

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// responsesRequest is the part of a request to OpenAI's Responses API that the stand-in knows.
type responsesRequest struct {
	Model        string   `json:"model"`
	MaxTokens    int      `json:"max_output_tokens"`
	Store        *bool    `json:"store"`
	Include      []string `json:"include"`
	Instructions string   `json:"instructions"`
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
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`
}

type responsesReply struct {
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
	r := Request{Model: c.Model, MaxTokens: c.MaxTokens, System: Content{{Type: "text", Text: c.Instructions}}}
	for _, tool := range c.Tools {
		r.Tools = append(r.Tools, Tool{Name: tool.Name, Description: tool.Description, InputSchema: tool.Parameters})
	}
	for _, item := range c.Input {
		role, block := item.Role, Block{Type: "text", Text: item.Content.Text()}
		switch {
		case item.Type == "reasoning":
			continue
		case item.Type == "function_call":
			role, block = "assistant", Block{Type: "tool_use", ID: item.CallID, Name: item.Name, Input: json.RawMessage(item.Arguments)}
			if !json.Valid(block.Input) { // OpenAI takes back whatever its model wrote.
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
	reply := responsesReply{Status: "completed", Output: []responsesItem{}, Usage: answer.Usage}
	if reason := incompleteReasons[answer.StopReason]; reason != "" {
		reply.Status, reply.Incomplete = "incomplete", map[string]string{"reason": reason}
	}
	if reasons {
		reasoning := responsesItem{Type: "reasoning", ID: "rs." + answer.ID}
		if wantsReasoning {
			reasoning.Encrypted = "sealed"
		}
		reply.Output = append(reply.Output, reasoning)
	}
	if text := answer.Content.Text(); strings.TrimSpace(text) != "" {
		reply.Output = append(reply.Output, responsesItem{Type: "message", ID: "msg." + answer.ID, Role: "assistant", Content: Content{{Type: "output_text", Text: text}}})
	}
	for i, call := range answer.Content.only("tool_use") {
		reply.Output = append(reply.Output, responsesItem{Type: "function_call", ID: fmt.Sprint("fc", i, ".", answer.ID), CallID: call.ID, Name: call.Name, Arguments: string(call.Input)})
	}
	respond(w, http.StatusOK, reply)
}
