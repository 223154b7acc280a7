package mcchatagent_test

import (
	"context"
	"fmt"
	"maps"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/sim/model"
)

func startOn(t *testing.T, p model.Provider, script model.Script, extra config.Settings) *rig {
	t.Helper()
	t.Parallel()
	api := startModel(t, script)
	settings := config.Settings(api.SettingsFor(p))
	maps.Copy(settings, extra)
	return startWith(t, api, settings)
}

func TestEachProviderHoldsAConversation(t *testing.T) {
	t.Parallel()
	replies := map[string]model.Reply{
		"tools":   {Thinking: "hidden thought", Text: "Looking.", Calls: []model.Call{command("a"), {Tool: "run_command", Input: `{"command":"b`}, {Tool: "server_status"}}},
		"cut off": {Calls: []model.Call{command("fill 0 0")}, StopReason: "max_tokens"},
		"refusal": {StopReason: "refusal"},
		"credit":  {Failure: &model.Failure{Status: 402, Message: "Insufficient credits"}},
	}
	script := func(_ context.Context, request model.Request) model.Reply {
		if results := request.Results(); len(results) > 0 {
			return model.Reply{Thinking: "hidden thought", Text: "Result: " + strings.ReplaceAll(results.Text(), "\n", " ")}
		}
		return replies[strings.TrimPrefix(request.Question(), "<Sam> ")]
	}
	for name, c := range map[string]struct {
		provider model.Provider
		settings config.Settings
	}{
		"OpenAI":                      {model.OpenAI, config.Settings{"AI_API": "responses"}},
		"OpenAI without reasoning":    {model.OpenAI, config.Settings{"AI_API": "responses", "AI_MODEL": "gpt-4.1"}},
		"OpenAI behind another's URL": {model.OpenAI, nil},
		"OpenRouter":                  {model.OpenRouter, nil},
		"Ollama":                      {model.Ollama, config.Settings{"AI_MODEL": "qwen3"}},
		"llama.cpp":                   {model.LlamaCpp, nil},
	} {
		t.Run(name, func(t *testing.T) {
			r := startOn(t, c.provider, script, c.settings)
			for range 2 { // The second question has the first in its history.
				answer := r.ask(sam, "tools")
				has(t, answer, "ran a", "not a JSON object", "Kim")
				lacks(t, answer, "hidden thought")
			}
			equal(t, len(r.lastRequest().Messages), 7)
			equal(t, r.lastRequest().MaxTokens, 4096)
			has(t, r.ask(sam, "cut off"), "cut off")
			has(t, r.ask(sam, "refusal"), "cannot help")
			has(t, r.ask(sam, "credit"), "out of credit")
			equal(t, r.ran(), []string{"a by mc-chat-agent:Sam with read", "a by mc-chat-agent:Sam with read"})
			var sent int
			for _, request := range r.model.Requests()[:6] {
				sent += request.Tokens()
			}
			r.wantMetric(float64(sent), "tokens_total", "input")
		})
	}
}

func TestTheQuestionStaysInOllamasSmallContext(t *testing.T) {
	r := startOn(t, model.Ollama, model.Obedient, config.Settings{"AI_CONTEXT_TOKENS": fmt.Sprint(model.OllamaContextTokens)})
	for i := range 4 {
		question := fmt.Sprintf(`question %d: call run_command {"command":"flood"}`, i)
		has(t, r.ask(sam, question), "Result:")
		has(t, r.lastRequest().Text(), question, "[Cut: this is the first")
	}
}

func TestAContextThatIsTooSmallIsReported(t *testing.T) {
	r := startOn(t, model.Ollama, model.Obedient, config.Settings{"AI_CONTEXT_TOKENS": "500"})
	has(t, r.ask(sam, "hello"), "too much for my model")
	has(t, r.status(), "OLLAMA_CONTEXT_LENGTH", `"tokens":0`)
	equal(t, len(r.model.Requests()), 0)
}

func TestTheDoctorChecksOpenAIsAPIs(t *testing.T) {
	t.Parallel()
	api := startModel(t, model.Obedient)
	for _, c := range []struct {
		provider             model.Provider
		setting, value, want string
	}{
		{model.OpenAI, "AI_API", "responses", "the API knows gpt-6"},
		{model.OpenAI, "OPENAI_API_KEY", "sk-wrong", "Check OPENAI_API_KEY"},
		{model.Ollama, "AI_MODEL", "qwen3", "the API knows qwen3"},
		{model.Ollama, "AI_MODEL", "qwen", "does not confirm"},
		{model.Ollama, "AI_CONTEXT_TOKENS", "4096", "OLLAMA_CONTEXT_LENGTH"},
	} {
		settings := config.Settings(api.SettingsFor(c.provider))
		settings["WAYGATE_DATA"], settings[c.setting] = t.TempDir(), c.value
		var report strings.Builder
		service.Report(&report, c.setting, definition.Doctor(t.Context(), service.Env{Settings: settings}))
		has(t, report.String(), c.want)
		lacks(t, report.String(), "sk-wrong")
	}
}
