package llm

import (
	"encoding/json"
	"strings"
	"sync/atomic"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// responsesAPI is OpenAI's Responses API, the only one on which its current models both reason and
// call tools. OpenAI is asked to store nothing, so each request carries the reasoning back, encrypted.
type responsesAPI struct {
	openAI
	// noReasoning is set once the model has refused to give encrypted reasoning, as older ones do.
	noReasoning atomic.Bool
}

type responsesRequest struct {
	Model        string            `json:"model"`
	MaxTokens    int64             `json:"max_output_tokens"`
	Store        bool              `json:"store"`
	Include      []string          `json:"include,omitempty"`
	Tools        []responsesTool   `json:"tools,omitempty"`
	Instructions string            `json:"instructions"`
	Input        []json.RawMessage `json:"input"`
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict is always false. It is true by default, which makes every argument required.
	Strict bool `json:"strict"`
}

// inputItem is a message, a function call or a call's result. Each kind uses only some of the fields.
type inputItem struct {
	Type      string  `json:"type"`
	Role      string  `json:"role,omitempty"`
	Content   string  `json:"content,omitempty"`
	CallID    string  `json:"call_id,omitempty"`
	Name      string  `json:"name,omitempty"`
	Arguments string  `json:"arguments,omitempty"`
	Output    *string `json:"output,omitempty"`
}

// outputItem is a message, a function call or reasoning.
type outputItem struct {
	Type      string `json:"type"`
	CallID    string `json:"call_id"`
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
	Content   []struct {
		Type string `json:"type"`
		Text string `json:"text"`
	} `json:"content"`
}

type responsesReply struct {
	Status     string       `json:"status"`
	Error      *errorDetail `json:"error"`
	Incomplete struct {
		Reason string `json:"reason"`
	} `json:"incomplete_details"`
	Output json.RawMessage `json:"output"`
	Usage  struct {
		Input   int64        `json:"input_tokens"`
		Output  int64        `json:"output_tokens"`
		Details cachedTokens `json:"input_tokens_details"`
	} `json:"usage"`
}

func (*responsesAPI) path() string { return "/responses" }

func (a *responsesAPI) encode(s *setup.Setup, request Request) ([]byte, error) {
	const leastMaxTokens = 16 // The API refuses a lower limit.
	body := responsesRequest{Model: s.Model, MaxTokens: max(s.MaxTokens, leastMaxTokens), Instructions: request.system()}
	if !a.noReasoning.Load() {
		body.Include = []string{"reasoning.encrypted_content"}
	}
	for _, tool := range request.Tools {
		body.Tools = append(body.Tools, responsesTool{Type: "function", function: function{tool.Name, tool.Description, tool.InputSchema}})
	}
	for _, message := range request.Messages {
		body.Input = append(body.Input, message.toItems()...)
	}
	return wire.Marshal(body)
}

// toItems returns a turn of this question just as the model gave it, because each of its items
// is tied to the reasoning before it. Any other turn is written anew, without items' ids.
func (m Message) toItems() (items []json.RawMessage) {
	for _, block := range m.Blocks {
		item := inputItem{Type: "message", Role: m.role(), Content: block.Text}
		switch block.Kind {
		case RedactedThinking:
			_ = json.Unmarshal([]byte(block.Text), &items) // decode has checked that it is a list.
			return items
		case ToolUse:
			item = inputItem{Type: "function_call", CallID: block.ID, Name: block.Tool, Arguments: string(block.Input)}
		case ToolResult:
			item = inputItem{Type: "function_call_output", CallID: block.ID, Output: &block.Text}
		}
		encoded, _ := wire.Marshal(item) // Text always encodes.
		items = append(items, encoded)
	}
	return items
}

func (*responsesAPI) decode(body []byte) (Reply, error) {
	var answer responsesReply
	var output []outputItem
	err := json.Unmarshal(body, &answer)
	if err == nil && answer.Error != nil {
		return Reply{}, answer.Error.asError()
	}
	if err != nil || answer.Status == "" || json.Unmarshal(answer.Output, &output) != nil {
		return Reply{}, errNotTheAPI
	}
	reply := Reply{
		Message:    Message{FromModel: true, Blocks: []Block{{Kind: RedactedThinking, Text: string(answer.Output)}}},
		StopReason: answer.Incomplete.Reason, Usage: answer.Usage.Details.split(answer.Usage.Input, answer.Usage.Output),
	}
	switch {
	case answer.Incomplete.Reason == "content_filter":
		reply.Ending = Refused
	case answer.Status != "completed":
		reply.Ending = CutOff
	}
	for _, item := range output {
		if item.Type == "function_call" {
			reply.Blocks = append(reply.Blocks, toolUse(item.CallID, item.Name, item.Arguments))
		}
		for _, part := range item.Content {
			if part.Type == "refusal" {
				reply.Ending = Refused
			}
			if part.Type == "output_text" && strings.TrimSpace(part.Text) != "" {
				reply.Blocks = append(reply.Blocks, Block{Kind: Text, Text: part.Text})
			}
		}
	}
	return reply, nil
}

func (a *responsesAPI) adapt(refusal string) bool {
	if !strings.Contains(refusal, "Encrypted content is not supported") {
		return false
	}
	a.noReasoning.Store(true)
	return true
}
