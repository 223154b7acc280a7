package model

import (
	"encoding/json"
	"net/http"
	"regexp"
	"strings"

	"github.com/waygate/waygate/internal/web"
)

// Provider is a server with OpenAI's chat completions. Each has a path of its own here,
// and differs from the others as the real one does.
type Provider struct {
	Name, Model string
	path, key   string
}

// These are the providers.
var (
	OpenAI     = Provider{"OpenAI", "gpt-6", "/v1", OpenAIKey}
	OpenRouter = Provider{"OpenRouter", "google/gemini-stand-in", "/openrouter/api/v1", OpenAIKey}
	Ollama     = Provider{"Ollama", "qwen3:latest", "/ollama/v1", ""}
	LlamaCpp   = Provider{"llama.cpp", "qwen3.gguf", "/llamacpp/v1", ""}
)

// OllamaContextTokens is Ollama's default context on a small graphics card.
const OllamaContextTokens = 4096

// currentOpenAIModel matches the models that reason by default, and restrict chat completions.
var currentOpenAIModel = regexp.MustCompile(`^gpt-(5\.6|6)`)

// SettingsFor returns the Waygate settings that turn the chat agent on, and lead it to a provider here.
func (s *Server) SettingsFor(p Provider) map[string]string {
	return map[string]string{
		"AI_CHAT_ENABLED": "1", "AI_MODEL": p.Model, "OPENAI_BASE_URL": s.url + p.path, "OPENAI_API_KEY": p.key,
		"ANTHROPIC_BASE_URL": "", "ANTHROPIC_API_KEY": "",
	}
}

func (p Provider) authenticated(next http.HandlerFunc) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if key := strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "); p.key != "" && key != p.key {
			// The error quotes the key, as some real servers do.
			fail(w, Failure{Status: http.StatusUnauthorized, Type: "invalid_request_error", Message: "Incorrect API key provided: " + key})
			return
		}
		next(w, r)
	}
}

func (p Provider) listModels(w http.ResponseWriter, _ *http.Request) {
	web.WriteJSON(w, http.StatusOK, map[string][]map[string]string{"data": {{"id": p.Model}}})
}

// unknownModel returns the failure for a model that the provider does not have, or nil.
func (p Provider) unknownModel(name string) *Failure {
	if p == LlamaCpp || name == p.Model || name+":latest" == p.Model || (p == OpenAI && strings.HasPrefix(name, "gpt-")) {
		return nil
	}
	return &Failure{Status: http.StatusNotFound, Type: "invalid_request_error", Message: "The model " + name + " does not exist."}
}

// refusal returns why the provider refuses a well-formed request, or nil.
func (p Provider) refusal(c chatRequest) *Failure {
	isCurrent := p == OpenAI && currentOpenAIModel.MatchString(c.Model)
	switch {
	case isCurrent && c.MaxTokens > 0:
		return new(invalid("Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."))
	case isCurrent && c.Temperature != 0:
		return new(invalid("Unsupported parameter: 'temperature' is not supported with this model."))
	case isCurrent && len(c.Tools) > 0 && c.ReasoningEffort != "none":
		return new(invalid("Function tools with reasoning_effort are not supported for " + c.Model + " in /v1/chat/completions."))
	case p == Ollama && c.MaxCompletionTokens > 0:
		return new(invalid("the real Ollama would ignore this limit")) // The stand-in is stricter, so that a test sees it.
	}
	// Only the turns since the latest question need their reasoning.
	for i := len(c.Messages) - 1; p == OpenRouter && i >= 0 && c.Messages[i].Role != "user"; i-- {
		if len(c.Messages[i].Calls) > 0 && c.Messages[i].Details == nil {
			return new(invalid("Provider returned error: a function call is missing its reasoning_details"))
		}
	}
	return p.unknownModel(c.Model)
}

// shownToModel returns what the model gets of a request. Ollama silently drops the oldest messages that do not fit.
func (p Provider) shownToModel(r Request) Request {
	for p == Ollama && len(r.Messages) > 1 && r.Tokens() > OllamaContextTokens {
		r.Messages = r.Messages[1:]
	}
	return r
}

// addQuirks puts the model's thinking where the provider has it, and returns the provider's finish reason.
func (p Provider) addQuirks(reply *chatReply, reason string, thinking Content) string {
	thought := ""
	if len(thinking) > 0 { // A Reply has at most one such block.
		thought = thinking[0].Thinking
	}
	switch p {
	case OpenRouter:
		reply.Reasoning, reply.Details = thought, json.RawMessage("[]")
	case Ollama:
		reply.Reasoning = thought
		return strings.Replace(reason, "tool_calls", "stop", 1)
	case LlamaCpp:
		reply.Content = "<think>" + thought + "</think>\n" + reply.Content
		for i := range reply.Calls {
			reply.Calls[i].ID = ""
		}
	}
	return reason
}

// alwaysOK answers with the status 200 whatever happened, as OpenRouter does once its provider has begun.
type alwaysOK struct{ http.ResponseWriter }

func (alwaysOK) WriteHeader(int) {}
