package llm

import (
	"cmp"
	"encoding/json"
	"net/http"
	"net/url"
	"strings"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

// messagesAPI is Anthropic's Messages API, which Ollama also serves.
type messagesAPI struct{}

func (messagesAPI) defaultBaseURL() string        { return "https://api.anthropic.com" }
func (messagesAPI) path() string                  { return "/v1/messages" }
func (messagesAPI) modelPath(model string) string { return "/v1/models/" + url.PathEscape(model) }
func (messagesAPI) hasModel([]byte, string) bool  { return true } // An unknown one gives 404.
func (messagesAPI) adapt(string) bool             { return false }

func (messagesAPI) authorize(header http.Header, key string) {
	header.Set("X-Api-Key", cmp.Or(key, "none")) // Local servers want a key, and ignore it.
	header.Set("Anthropic-Version", "2023-06-01")
}

// apiRequest is the body of a request to the Messages API.
type apiRequest struct {
	Model     string       `json:"model"`
	MaxTokens int64        `json:"max_tokens"`
	Tools     []Tool       `json:"tools,omitempty"`
	System    []apiBlock   `json:"system"`
	Messages  []apiMessage `json:"messages"`
}

type apiMessage struct {
	Role    string     `json:"role"`
	Content []apiBlock `json:"content"`
}

// apiBlock is a content block of any kind. Each kind uses only some of the fields.
type apiBlock struct {
	Type Kind   `json:"type"`
	Text string `json:"text,omitempty"`

	ID    string          `json:"id,omitempty"`
	Name  string          `json:"name,omitempty"`
	Input json.RawMessage `json:"input,omitempty"`

	ToolUseID string          `json:"tool_use_id,omitempty"`
	Content   json.RawMessage `json:"content,omitempty"`
	IsError   bool            `json:"is_error,omitempty"`

	// Thinking is a pointer because the API wants it back even when it is empty.
	Thinking  *string `json:"thinking,omitempty"`
	Signature string  `json:"signature,omitempty"`
	Data      string  `json:"data,omitempty"`

	// CacheControl marks the end of a prefix that the API should cache.
	CacheControl json.RawMessage `json:"cache_control,omitempty"`
}

// apiReply is the body of the API's answer.
type apiReply struct {
	Content    []apiBlock `json:"content"`
	StopReason string     `json:"stop_reason"`
	Usage      Usage      `json:"usage"`
}

// encode returns the body of a request, marked for prompt caching.
func (messagesAPI) encode(s *setup.Setup, request Request) ([]byte, error) {
	cached := json.RawMessage(`{"type":"ephemeral"}`)
	body := apiRequest{Model: s.Model, MaxTokens: s.MaxTokens, Tools: request.Tools}
	for _, shared := range []string{request.Instructions, request.Memory} {
		if shared != "" {
			body.System = append(body.System, apiBlock{Type: Text, Text: shared, CacheControl: cached})
		}
	}
	body.System = append(body.System, apiBlock{Type: Text, Text: request.Asker})
	for _, message := range request.Messages {
		body.Messages = append(body.Messages, message.toAPI())
	}
	// The next round of tools, and the next question, start with all of this.
	newest := body.Messages[len(body.Messages)-1].Content
	newest[len(newest)-1].CacheControl = cached
	return wire.Marshal(body)
}

func (m Message) toAPI() apiMessage {
	message := apiMessage{Role: m.role()}
	for _, block := range m.Blocks {
		part := apiBlock{Type: block.Kind}
		switch block.Kind {
		case ToolUse:
			part.ID, part.Name, part.Input = block.ID, block.Tool, block.Input
		case ToolResult:
			part.ToolUseID, part.IsError = block.ID, block.IsError
			part.Content, _ = wire.Marshal([]apiBlock{{Type: Text, Text: block.Text}}) // Text always encodes.
		case Thinking:
			part.Thinking, part.Signature = &block.Text, block.Signature
		case RedactedThinking:
			part.Data = block.Text
		default:
			part.Text = block.Text
		}
		message.Content = append(message.Content, part)
	}
	return message
}

func (messagesAPI) decode(body []byte) (Reply, error) {
	var answer apiReply
	if json.Unmarshal(body, &answer) != nil || answer.StopReason == "" {
		return Reply{}, errNotTheAPI
	}
	reply := Reply{Message: fromAPI(answer.Content), StopReason: answer.StopReason, Usage: answer.Usage}
	switch answer.StopReason {
	case "end_turn", "tool_use", "stop_sequence":
		reply.Ending = Complete
	case "refusal":
		reply.Ending = Refused
	default:
		reply.Ending = CutOff
	}
	return reply, nil
}

// fromAPI returns the model's turn without what the API would not take back, such as blank text.
func fromAPI(content []apiBlock) Message {
	message := Message{FromModel: true}
	for _, part := range content {
		block := Block{Kind: part.Type}
		switch {
		case block.Kind == Text && strings.TrimSpace(part.Text) != "":
			block.Text = part.Text
		case block.Kind == ToolUse:
			block = toolUse(part.ID, part.Name, string(part.Input))
		case block.Kind == Thinking && part.Thinking != nil:
			block.Text, block.Signature = *part.Thinking, part.Signature
		case block.Kind == RedactedThinking:
			block.Text = part.Data
		default:
			continue
		}
		message.Blocks = append(message.Blocks, block)
	}
	return message
}
