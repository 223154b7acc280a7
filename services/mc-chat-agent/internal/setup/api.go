package setup

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/waygate/waygate/internal/config"
)

// The values of AI_API.
const (
	// Anthropic is Anthropic's Messages API.
	Anthropic = "anthropic"
	// Responses is OpenAI's Responses API.
	Responses = "responses"
	// ChatCompletions is OpenAI's older API, which most other servers have adopted.
	ChatCompletions = "chat-completions"
)

const (
	defaultModel = "claude-sonnet-5-6"
	// Ollama drops the start of a conversation that outgrows its context, without an error. So
	// a server on its port is taken to have its smallest default, unless AI_CONTEXT_TOKENS is set.
	ollamaPort, ollamaContextTokens = "11434", 4096
)

// HasModel reports whether there is a key, or the address of a local model.
func (s *Setup) HasModel() bool { return s.APIKey != "" || s.BaseURL != "" }

// WhyOff says why chat is not answered, with the next step. It is empty if chat is
// answered. A key alone is not enough, since it may be set for some other program.
func (s *Setup) WhyOff() string {
	const needed = "ANTHROPIC_API_KEY or OPENAI_API_KEY, or OPENAI_BASE_URL for a local model."
	switch {
	case s.Enabled && s.HasModel() && s.Model == "":
		return "To answer players in Minecraft chat with OpenAI's API, set AI_MODEL to the name of a model."
	case s.Enabled && s.HasModel():
		return ""
	case s.Enabled:
		return "To answer players in Minecraft chat, set " + needed
	case s.APIKey != "":
		return s.KeySetting + " is set, but AI chat is turned off. To let Minecraft players spend that key, set AI_CHAT_ENABLED=1."
	case s.BaseURL != "":
		return s.URLSetting + " is set, but AI chat is turned off. To let Minecraft players use that model, set AI_CHAT_ENABLED=1."
	}
	return "To answer players in Minecraft chat, set AI_CHAT_ENABLED=1 and " + needed
}

// defaultAPI chooses the API from the keys and addresses that are set. Where both providers have
// some, as on a machine with other AI programs, an address for Anthropic's API or the model's name decides.
func (s *Setup) defaultAPI(settings config.Settings) string {
	has := func(name string) bool { return strings.TrimSpace(settings[name]) != "" }
	namesOtherModel := s.Model != "" && !strings.HasPrefix(s.Model, "claude-")
	switch {
	case has("ANTHROPIC_BASE_URL"), has("ANTHROPIC_API_KEY") && !namesOtherModel:
		return Anthropic
	case has("OPENAI_BASE_URL") && !strings.Contains(settings["OPENAI_BASE_URL"], "://api.openai.com"):
		return ChatCompletions
	case has("OPENAI_BASE_URL"), has("OPENAI_API_KEY"):
		return Responses
	}
	return Anthropic
}

// checkAPI sets the API, with its key, address and model. Its errors quote neither
// the key nor the address, since both can hold a secret.
func (s *Setup) checkAPI(settings config.Settings) error {
	s.Model = strings.TrimSpace(s.Model)
	switch s.API = cmp.Or(s.API, s.defaultAPI(settings)); s.API {
	case Anthropic:
		s.Model = cmp.Or(s.Model, defaultModel)
		s.KeySetting, s.URLSetting = "ANTHROPIC_API_KEY", "ANTHROPIC_BASE_URL"
	case Responses, ChatCompletions:
		s.KeySetting, s.URLSetting = "OPENAI_API_KEY", "OPENAI_BASE_URL"
	default:
		return config.Invalid("AI_API", s.API, "use anthropic, responses or chat-completions")
	}
	s.APIKey = strings.TrimSpace(settings[s.KeySetting])
	s.BaseURL = strings.TrimRight(strings.TrimSpace(settings[s.URLSetting]), "/")
	if s.Model == "" {
		// Without a model chat is off, so the key and the address are not checked. They may be
		// meant for another program, in a form of its own.
		return nil
	}
	if strings.ContainsFunc(s.APIKey, func(r rune) bool { return r <= ' ' || r > unicode.MaxASCII }) {
		return fmt.Errorf("setting %s is not valid: it has a space or a special character in it; copy the key again", s.KeySetting)
	}
	if s.BaseURL == "" {
		return nil
	}
	address, ok := config.ParseWebURL(s.BaseURL)
	if !ok {
		return fmt.Errorf("setting %s is not valid: use an address such as http://localhost:11434", s.URLSetting)
	}
	// People write both addresses with and without /v1. Anthropic's paths include it, and OpenAI's do not.
	switch {
	case s.API == Anthropic:
		s.BaseURL = strings.TrimSuffix(s.BaseURL, "/v1")
		return nil
	case address.Path == "":
		s.BaseURL += "/v1"
	}
	if address.Port() == ollamaPort && strings.TrimSpace(settings["AI_CONTEXT_TOKENS"]) == "" {
		s.ContextTokens = ollamaContextTokens
	}
	return nil
}
