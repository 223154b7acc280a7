package llm

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"github.com/waygate/waygate/internal/wire"
)

// Message is one turn of a conversation. It is also history's stored form,
// which is why it is not the API's own.
type Message struct {
	FromModel bool    `json:"from_model,omitempty"`
	Blocks    []Block `json:"blocks"`
}

// Kind says what a block is.
type Kind string

// The kinds of block.
const (
	Text       Kind = "text"
	ToolUse    Kind = "tool_use"
	ToolResult Kind = "tool_result"
	// The model's reasoning must go back unchanged, and is valid only after the very conversation
	// that produced it. The text of RedactedThinking is in a form that only its own API reads.
	Thinking         Kind = "thinking"
	RedactedThinking Kind = "redacted_thinking"
)

// Block is one part of a message.
type Block struct {
	Kind Kind   `json:"kind"`
	Text string `json:"text,omitempty"`
	// ID pairs a ToolUse with its ToolResult.
	ID        string          `json:"id,omitempty"`
	Tool      string          `json:"tool,omitempty"`
	Input     json.RawMessage `json:"input,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`
	Signature string          `json:"-"`
	// Malformed marks a ToolUse whose arguments were not a JSON object, and have been replaced by an empty one.
	Malformed bool `json:"-"`
}

// FromPlayer returns a player's turn.
func FromPlayer(text string) Message { return Message{Blocks: []Block{{Kind: Text, Text: text}}} }

// FromModel returns a model's turn that has only text.
func FromModel(text string) Message {
	return Message{FromModel: true, Blocks: []Block{{Kind: Text, Text: text}}}
}

func (m Message) role() string {
	if m.FromModel {
		return "assistant"
	}
	return "user"
}

// Text returns all that the message says.
func (m Message) Text() string {
	var texts []string
	for _, block := range m.Only(Text) {
		texts = append(texts, block.Text)
	}
	return strings.Join(texts, "\n")
}

// Only returns the blocks of one kind.
func (m Message) Only(kind Kind) []Block {
	return slices.DeleteFunc(slices.Clone(m.Blocks), func(block Block) bool { return block.Kind != kind })
}

// toolUse returns a call with the arguments that the model wrote. If they are not a JSON
// object, the call gets empty ones, since local servers refuse a history that holds them.
func toolUse(id, tool, arguments string) Block {
	input := json.RawMessage(cmp.Or(strings.TrimSpace(arguments), "{}"))
	if !wire.IsObject(input) {
		return Block{Kind: ToolUse, ID: id, Tool: tool, Input: json.RawMessage("{}"), Malformed: true}
	}
	return Block{Kind: ToolUse, ID: id, Tool: tool, Input: input}
}
