package engine

import (
	"cmp"
	"encoding/json"
	"regexp"
	"strings"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	claudeOutputTokens = 32_000
	// These limits are assumed for an OpenAI-compatible server, which does not publish its own.
	// Most servers allow this much, and opencode also compacts when one reports an overflow.
	compatibleContextTokens = 128_000
	compatibleOutputTokens  = 16_000
)

// openCodeConfig is merged over rs-sdk's opencode.json.
type openCodeConfig struct {
	Permission   map[string]string           `json:"permission"`
	Providers    map[string]openCodeProvider `json:"provider"`
	Enabled      []string                    `json:"enabled_providers"`
	SmallModel   string                      `json:"small_model"`
	Share        string                      `json:"share"`
	Snapshot     bool                        `json:"snapshot"`
	Formatter    bool                        `json:"formatter"`
	LSP          bool                        `json:"lsp"`
	Experimental struct {
		MCPTimeout int64 `json:"mcp_timeout"`
	} `json:"experimental"`
}

type openCodeProvider struct {
	Package string `json:"npm"`
	Options struct {
		BaseURL string `json:"baseURL"`
		APIKey  string `json:"apiKey"`
	} `json:"options"`
	Models map[string]openCodeModel `json:"models"`
}

// openCodeModel is declared for every model: opencode refuses one that its
// catalogue lacks, and never compacts one whose limits it does not know.
type openCodeModel struct {
	Limit openCodeLimit `json:"limit"`
}

type openCodeLimit struct {
	Context int `json:"context"`
	Output  int `json:"output"`
}

// openCodeProgram is opencode's name on PATH.
const openCodeProgram = "opencode"

func openCodeCommand(turn Turn) Command {
	id, provider := openCodeProviderFor(turn)
	model := id + "/" + turn.Model
	config := openCodeConfig{
		// Every tool is allowed except "question", because nobody is there to answer.
		Permission: map[string]string{"*": "allow", "question": "deny"},
		Providers:  map[string]openCodeProvider{id: provider},
		Enabled:    []string{id},
		SmallModel: model,
		Share:      "disabled",
	}
	config.Experimental.MCPTimeout = toolTimeout.Milliseconds()
	content, _ := json.Marshal(config) // Strings, numbers and booleans always encode.

	// Pass a title, or opencode would make a paid model request to write one.
	command := turn.command(openCodeProgram, "run", "--format=json", "--title=Waygate", "--model="+model)
	if turn.Session != "" {
		command.Argv = append(command.Argv, "--session="+turn.Session)
	}
	command.Env = append(command.Env,
		"OPENCODE_CONFIG_CONTENT="+string(content),
		"OPENCODE_PURE=1",
		"OPENCODE_DISABLE_AUTOUPDATE=1",
		"OPENCODE_DISABLE_DEFAULT_PLUGINS=1",
		"OPENCODE_DISABLE_LSP_DOWNLOAD=1",
		"OPENCODE_DISABLE_MODELS_FETCH=1",
	)
	return command
}

func openCodeProviderFor(turn Turn) (id string, provider openCodeProvider) {
	id, provider.Package = "anthropic", "@ai-sdk/anthropic"
	limit := openCodeLimit{contextTokens, claudeOutputTokens}
	if turn.Provider == avatar.OpenAI {
		id, provider.Package = "compatible", "@ai-sdk/openai-compatible"
		limit = openCodeLimit{compatibleContextTokens, compatibleOutputTokens}
	}
	if turn.Responses {
		id, provider.Package = "openai", "@ai-sdk/openai" // Under this id, opencode uses the Responses API.
	}
	provider.Options.BaseURL = localURL(turn.ModelPort) + "/v1"
	provider.Options.APIKey = placeholder
	provider.Models = map[string]openCodeModel{turn.Model: {limit}}
	return id, provider
}

var openCodeSession = regexp.MustCompile(`^ses_[0-9A-Za-z]{8,64}$`)

// openCodeEvent is one line of opencode's output.
type openCodeEvent struct {
	Type    string `json:"type"`
	Session string `json:"sessionID"`
	Part    struct {
		Text string `json:"text"`
		// Synthetic marks what opencode itself says to the model.
		Synthetic bool   `json:"synthetic"`
		Tool      string `json:"tool"`
		State     struct {
			Status string          `json:"status"`
			Input  json.RawMessage `json:"input"`
			Output string          `json:"output"`
			Error  string          `json:"error"`
		} `json:"state"`
	} `json:"part"`
	Error struct {
		Name string `json:"name"`
		Data struct {
			Message string `json:"message"`
			Status  int    `json:"statusCode"`
		} `json:"data"`
	} `json:"error"`
}

// parseOpenCode reads a line of opencode's JSON output. No event marks the end of a turn, so a turn counts
// as finished once one step has.
func parseOpenCode(r *Reader, line []byte) {
	var event openCodeEvent
	if json.Unmarshal(line, &event) != nil {
		return
	}
	r.session(event.Session, openCodeSession)
	switch part := event.Part; event.Type {
	case "text":
		if !part.Synthetic {
			r.said(part.Text)
		}
	case "tool_use":
		tool := strings.TrimPrefix(part.Tool, "rs-agent_")
		r.called(tool, part.State.Input)
		r.returned(tool, cmp.Or(part.State.Error, part.State.Output), part.State.Status == "error")
	case "step_finish":
		r.finished = true
	case "error":
		r.result.Fault = event.fault()
	}
}

func (e openCodeEvent) fault() *avatar.Fault {
	fault := apiFault(e.Error.Data.Status, cmp.Or(e.Error.Data.Message, e.Error.Name))
	if e.Error.Name == "ContextOverflowError" {
		fault.Kind = avatar.LostSession
	}
	return fault
}
