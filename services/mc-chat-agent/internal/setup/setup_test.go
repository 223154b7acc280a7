package setup

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/waygate/waygate/internal/config"
)

func TestBadSettingsNameTheFix(t *testing.T) {
	for _, c := range []struct{ setting, value, want string }{
		{"AI_OP_ROLE", "admin", "at most the write role"},
		{"AI_PLAYER_ROLE", "admin", "at most the write role"},
		{"AI_PLAYER_ROLE", "op", "use read or write"},
		{"AI_EXTRA_TOOLS", "osrs_ge_price,osrs_bank_snapshot", "nobody's account or bank"},
		{"AI_EXTRA_TOOLS", "osrs_a_future_tool", "nobody's account or bank"},
		{"AI_EXTRA_TOOLS", "rsbot_list_avatars", "nobody's account or bank"},
		{"AI_EXTRA_TOOLS", "hub_recent_events", "every game's data"},
		{"AI_EXTRA_TOOLS", "mc_recent_log", "already offered"},
		{"AI_EXTRA_TOOLS", "*", "full name"},
		{"AI_MAX_TOKENS", "0", "from 1 to 20000"},
		{"AI_DAILY_TOKENS", "1M", "whole number"},
		{"AI_PLAYER_SHARE", "0", "from 1 to 100"},
		{"AI_PLAYER_SHARE", "0.2", "whole number"},
		{"AI_TIMEOUT", "1h", "from 1s to 10m"},
		{"AI_CHAT_ENABLED", "maybe", "true or false"},
		{"AI_API", "gemini", "use anthropic, responses or chat-completions"},
		{"AI_PREFIX", " ", "a word or a sign"},
		{"AI_REPLY_TO", "ops", "everyone or asker"},
		{"ANTHROPIC_BASE_URL", "secret@localhost:11434", "such as http://"},
		{"ANTHROPIC_API_KEY", "sk-secret\nmore", "copy the key again"},
		{"MC_NAME", "creative", "--instance creative"},
	} {
		_, err := Parse(config.Settings{c.setting: c.value}, "survival")
		if err == nil || !strings.Contains(err.Error(), c.setting) || !strings.Contains(err.Error(), c.want) || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s=%q: got %v, want %q", c.setting, c.value, err, c.want)
		}
	}
}

func TestTheAPIFollowsFromWhatIsSet(t *testing.T) {
	for given, want := range map[string]string{
		"ANTHROPIC_API_KEY=a OPENAI_API_KEY=o":                                   "anthropic a  0",
		"ANTHROPIC_API_KEY=a OPENAI_API_KEY=o AI_MODEL=gpt-6":                    "responses o  0",
		"ANTHROPIC_BASE_URL=http://m.invalid OPENAI_API_KEY=o AI_MODEL=qwen3":    "anthropic  http://m.invalid 0",
		"ANTHROPIC_API_KEY=a OPENAI_BASE_URL=http://m.invalid:8080 AI_MODEL=x":   "chat-completions  http://m.invalid:8080/v1 0",
		"OPENAI_BASE_URL=https://api.openai.com/v1/ OPENAI_API_KEY=o AI_MODEL=x": "responses o https://api.openai.com/v1 0",
		"OPENAI_BASE_URL=http://m.invalid:11434/v1 AI_MODEL=x":                   "chat-completions  http://m.invalid:11434/v1 4096",
		"OPENAI_BASE_URL=http://m.invalid:11434 AI_MODEL=x AI_CONTEXT_TOKENS=0":  "chat-completions  http://m.invalid:11434/v1 0",
		"OPENAI_BASE_URL=http://m.invalid/a/v1 AI_MODEL=x AI_API=responses":      "responses  http://m.invalid/a/v1 0",
	} {
		settings := config.Settings{"AI_CHAT_ENABLED": "1"}
		for pair := range strings.FieldsSeq(given) {
			name, value, _ := strings.Cut(pair, "=")
			settings[name] = value
		}
		s, err := Parse(settings, "")
		if err != nil || s.WhyOff() != "" || fmt.Sprintf("%s %s %s %d", s.API, s.APIKey, s.BaseURL, s.ContextTokens) != want {
			t.Errorf("%s gives %+v, %v", given, s, err)
		}
	}
}

func TestAnotherProgramsOpenAIKeyIsNotSpent(t *testing.T) {
	s, err := Parse(config.Settings{"AI_CHAT_ENABLED": "1", "OPENAI_API_KEY": "sk-other", "OPENAI_BASE_URL": "not an address"}, "")
	if err != nil || !strings.Contains(s.WhyOff(), "set AI_MODEL") {
		t.Errorf("got %+v, %v", s, err)
	}
}

func TestSettingsAsPeopleWriteThem(t *testing.T) {
	s, err := Parse(config.Settings{
		"ANTHROPIC_BASE_URL": "http://model.invalid:11434/v1/",
		"AI_CHAT_ENABLED":    "true",
		"AI_EXTRA_TOOLS":     " osrs_ge_price, dice_odds osrs_ge_price,",
	}, "")
	if err != nil {
		t.Fatal(err)
	}
	if s.BaseURL != "http://model.invalid:11434" || s.WhyOff() != "" || !slices.Equal(s.ExtraTools, []string{"dice_odds", "osrs_ge_price"}) {
		t.Errorf("got %+v", s)
	}
}
