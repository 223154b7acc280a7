package llm

import (
	"cmp"
	"crypto/rand"
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// chatAPI is OpenAI's Chat Completions API, which OpenRouter, Ollama and llama.cpp also serve.
// It sends only what all of them accept: no streaming, tool_choice or temperature.
type chatAPI struct {
	openAI
	// OpenAI's reasoning models refuse max_tokens, and refuse tools unless reasoning is off.
	// Ollama ignores the limit's newer name, so each is changed only once a server has asked for it.
	newLimitName, reasoningOff atomic.Bool
}

type chatRequest struct {
	Model               string        `json:"model"`
	MaxTokens           int64         `json:"max_tokens,omitempty"`
	MaxCompletionTokens int64         `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string        `json:"reasoning_effort,omitempty"`
	Tools               []chatTool    `json:"tools,omitempty"`
	Messages            []chatMessage `json:"messages"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type chatMessage struct {
	Role    string     `json:"role"`
	Content string     `json:"content"`
	Refusal string     `json:"refusal,omitempty"`
	Calls   []chatCall `json:"tool_calls,omitempty"`
	CallID  string     `json:"tool_call_id,omitempty"`
	chatReasoning
}

// chatReasoning is the model's thinking, in the fields that servers want back unchanged with its tool calls.
type chatReasoning struct {
	Details json.RawMessage `json:"reasoning_details,omitempty"`
	Thought string          `json:"reasoning_content,omitempty"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
}

type chatReply struct {
	Error   *errorDetail `json:"error"`
	Choices []struct {
		Error        *errorDetail `json:"error"`
		Message      chatMessage  `json:"message"`
		FinishReason string       `json:"finish_reason"`
	} `json:"choices"`
	Usage struct {
		Prompt     int64        `json:"prompt_tokens"`
		Completion int64        `json:"completion_tokens"`
		Details    cachedTokens `json:"prompt_tokens_details"`
	} `json:"usage"`
}

func (*chatAPI) path() string { return "/chat/completions" }

func (a *chatAPI) encode(s *setup.Setup, request Request) ([]byte, error) {
	// Some models' templates accept only one system message.
	body := chatRequest{Model: s.Model, MaxTokens: s.MaxTokens, Messages: []chatMessage{{Role: "system", Content: request.system()}}}
	if a.newLimitName.Load() {
		body.MaxTokens, body.MaxCompletionTokens = 0, s.MaxTokens
	}
	if a.reasoningOff.Load() {
		body.ReasoningEffort = "none"
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, chatTool{"function", function{tool.Name, tool.Description, tool.InputSchema}})
	}
	for _, message := range request.Messages {
		body.Messages = append(body.Messages, message.toChat()...)
	}
	return wire.Marshal(body)
}

// toChat returns one message, or one for each tool result.
func (m Message) toChat() (messages []chatMessage) {
	for _, result := range m.Only(ToolResult) {
		messages = append(messages, chatMessage{Role: "tool", CallID: result.ID, Content: result.Text})
	}
	if len(messages) > 0 {
		return messages
	}
	message := chatMessage{Role: m.role(), Content: m.Text()}
	for _, reasoning := range m.Only(RedactedThinking) {
		_ = json.Unmarshal([]byte(reasoning.Text), &message.chatReasoning) // This is JSON that decode wrote.
	}
	for _, use := range m.Only(ToolUse) {
		call := chatCall{ID: use.ID, Type: "function"}
		call.Function.Name, call.Function.Arguments = use.Tool, string(use.Input)
		message.Calls = append(message.Calls, call)
	}
	return []chatMessage{message}
}

// thinking matches what a model thought aloud before its answer. The template may have
// written the opening tag itself, and a reply that is cut off lacks the closing one.
var thinking = regexp.MustCompile(`(?s)^.*</think>|<think>.*$`)

func (*chatAPI) decode(body []byte) (Reply, error) {
	var answer chatReply
	if json.Unmarshal(body, &answer) != nil || (answer.Error == nil && len(answer.Choices) == 0) {
		return Reply{}, errNotTheAPI
	}
	// OpenRouter reports its providers' failures with the status 200.
	if answer.Error != nil {
		return Reply{}, answer.Error.asError()
	}
	choice := answer.Choices[0]
	if choice.Error != nil || choice.FinishReason == "error" {
		return Reply{}, cmp.Or(choice.Error, &errorDetail{Message: "the provider failed in the middle of its reply"}).asError()
	}
	reply := Reply{
		Message: Message{FromModel: true}, StopReason: choice.FinishReason,
		Usage: answer.Usage.Details.split(answer.Usage.Prompt, answer.Usage.Completion),
	}
	switch {
	case choice.FinishReason == "length":
		reply.Ending = CutOff
	case choice.FinishReason == "content_filter" || choice.Message.Refusal != "":
		reply.Ending = Refused
	}
	reasoning, _ := wire.Marshal(choice.Message.chatReasoning) // It was just decoded from JSON.
	reply.Blocks = []Block{{Kind: RedactedThinking, Text: string(reasoning)}}
	if text := strings.TrimSpace(thinking.ReplaceAllString(choice.Message.Content, "")); text != "" {
		reply.Blocks = append(reply.Blocks, Block{Kind: Text, Text: text})
	}
	// Local servers can say "stop" beside tool calls, and can leave out or repeat the calls' ids.
	for _, call := range choice.Message.Calls {
		if call.ID == "" || slices.ContainsFunc(reply.Blocks, func(b Block) bool { return b.ID == call.ID }) {
			call.ID = "call_" + rand.Text()
		}
		reply.Blocks = append(reply.Blocks, toolUse(call.ID, call.Function.Name, call.Function.Arguments))
	}
	return reply, nil
}

func (a *chatAPI) adapt(refusal string) bool {
	for parameter, changed := range map[string]*atomic.Bool{"max_completion_tokens": &a.newLimitName, "reasoning_effort": &a.reasoningOff} {
		if strings.Contains(refusal, parameter) {
			changed.Store(true)
			return true
		}
	}
	return false
}
