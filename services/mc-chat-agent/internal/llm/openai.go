package llm

import (
	"encoding/json"
	"net/http"
	"slices"
)

// openAI is what OpenAI's two APIs have in common.
type openAI struct{}

func (openAI) defaultBaseURL() string { return "https://api.openai.com/v1" }

func (openAI) authorize(header http.Header, key string) {
	if key != "" {
		header.Set("Authorization", "Bearer "+key)
	}
}

// modelPath is the list of all models, because OpenRouter and llama.cpp cannot describe only one.
func (openAI) modelPath(string) string { return "/models" }

func (openAI) hasModel(body []byte, model string) bool {
	type listed struct {
		ID string `json:"id"`
	}
	var list struct {
		Data []listed `json:"data"`
	}
	// Ollama lists a model with its tag, which may be left out if it is "latest".
	return json.Unmarshal(body, &list) == nil &&
		slices.ContainsFunc(list.Data, func(m listed) bool { return m.ID == model || m.ID == model+":latest" })
}

// function is a tool's definition.
type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	Parameters  json.RawMessage `json:"parameters"`
}

// cachedTokens is the part of a request's input that was read from the cache.
type cachedTokens struct {
	Cached int64 `json:"cached_tokens"`
}

// split returns the usage of a request whose count of input tokens includes the cached ones.
func (c cachedTokens) split(input, output int64) Usage {
	return Usage{Input: input - c.Cached, Output: output, CacheRead: c.Cached}
}
