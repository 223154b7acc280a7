package model

import (
	"bytes"
	"encoding/json"
	"slices"
	"strings"
)

// Request is the part of the API's request that the stand-in knows. Any other
// field is rejected.
type Request struct {
	Model     string    `json:"model"`
	MaxTokens int       `json:"max_tokens"`
	Tools     []Tool    `json:"tools"`
	System    Content   `json:"system"`
	Messages  []Message `json:"messages"`
	Stream    bool      `json:"stream"`
	agentFields
}

// Tool is a tool's definition.
type Tool struct {
	Name         string          `json:"name"`
	Description  string          `json:"description"`
	InputSchema  json.RawMessage `json:"input_schema"`
	CacheControl *CacheControl   `json:"cache_control,omitempty"`
	EagerInput   bool            `json:"eager_input_streaming,omitempty"`
}

// CacheControl marks the end of a prefix to cache.
type CacheControl struct {
	Type string `json:"type"`
	TTL  string `json:"ttl,omitempty"`
}

// Message is one turn.
type Message struct {
	Role         string          `json:"role"`
	Content      Content         `json:"content"`
	OutputConfig json.RawMessage `json:"output_config,omitempty"`
}

// Content is a list of blocks, which a request may abbreviate to a string.
type Content []Block

// Block is text, tool_use, tool_result or thinking.
type Block struct {
	Type         string          `json:"type"`
	Text         string          `json:"text,omitempty"`
	ID           string          `json:"id,omitempty"`
	Name         string          `json:"name,omitempty"`
	Input        json.RawMessage `json:"input,omitempty"`
	ToolUseID    string          `json:"tool_use_id,omitempty"`
	Content      Content         `json:"content,omitempty"`
	IsError      bool            `json:"is_error,omitempty"`
	Thinking     string          `json:"thinking,omitempty"`
	Signature    string          `json:"signature,omitempty"`
	CacheControl *CacheControl   `json:"cache_control,omitempty"`
}

// UnmarshalJSON implements json.Unmarshaler.
func (c *Content) UnmarshalJSON(data []byte) error {
	var text string
	if bytes.HasPrefix(data, []byte(`"`)) && json.Unmarshal(data, &text) == nil {
		*c = Content{{Type: "text", Text: text}}
		return nil
	}
	return decodeStrictly(data, (*[]Block)(c))
}

func decodeStrictly(data []byte, into any) error {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

// Text returns all the text, including that of tool results.
func (c Content) Text() string {
	var texts []string
	for _, block := range c {
		if text := block.Text + block.Content.Text(); text != "" {
			texts = append(texts, text)
		}
	}
	return strings.Join(texts, "\n")
}

func (c Content) only(kind string) Content {
	return slices.DeleteFunc(slices.Clone(c), func(b Block) bool { return b.Type != kind })
}

// Question returns the latest user turn that is not tool results.
func (r Request) Question() string {
	return r.latest(func(m Message) bool { return m.Role == "user" && len(m.Content.only("tool_result")) == 0 }).Content.Text()
}

// Results returns the tool results that the request ends with, if any.
func (r Request) Results() Content { return r.last().Content.only("tool_result") }

// last returns the last message, apart from the system messages that Claude Code adds.
func (r Request) last() Message { return r.latest(func(m Message) bool { return m.Role != "system" }) }

// latest returns the last message that matches, or an empty one.
func (r Request) latest(matches func(Message) bool) Message {
	for _, message := range slices.Backward(r.Messages) {
		if matches(message) {
			return message
		}
	}
	return Message{}
}

// Text returns all the text that the model is shown, apart from tools and their arguments.
func (r Request) Text() string {
	texts := []string{r.System.Text()}
	for _, message := range r.Messages {
		texts = append(texts, message.Content.Text())
	}
	return strings.Join(texts, "\n")
}

// ToolNames returns the tools on offer, in order.
func (r Request) ToolNames() []string {
	names := make([]string, len(r.Tools))
	for i, tool := range r.Tools {
		names[i] = tool.Name
	}
	return names
}

// Tool returns the name under which a tool is on offer, whatever prefix and
// case a coding agent gave it. If it is not on offer, that is the bare name.
func (r Request) Tool(bare string) string {
	for _, name := range r.ToolNames() {
		if strings.EqualFold(name, bare) {
			return name
		}
	}
	for _, name := range r.ToolNames() {
		if strings.HasSuffix(name, "_"+bare) {
			return name
		}
	}
	return bare
}
