package modelproxy

import (
	"bufio"
	"context"
	"io"
	"net/http"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

func TestUsageIsCountedAndPriced(t *testing.T) {
	const start = `{"type":"message_start","message":{"usage":{"input_tokens":100,"output_tokens":1,"cache_read_input_tokens":1000,` +
		`"cache_creation_input_tokens":300,"cache_creation":{"ephemeral_1h_input_tokens":100}}}}`
	const chatUsage = `{"choices":[],"usage":{"prompt_tokens":100,"completion_tokens":10,"prompt_tokens_details":{"cached_tokens":40}}}`
	for name, c := range map[string]struct {
		provider avatar.Provider
		price    *avatar.Price
		answer   string
		want     avatar.Usage
	}{
		"streamed": {avatar.Anthropic, nil, events(start, `{"type":"message_delta","usage":{"output_tokens":50}}`),
			avatar.Usage{Input: 100, Output: 50, CacheRead: 1000, CacheWrite: 300, Cost: 200 + 500 + 100 + 500 + 400}},
		"whole":         {avatar.ClaudePlan, nil, `{"usage":{"input_tokens":10,"output_tokens":5}}`, avatar.Usage{Input: 10, Output: 5, Cost: 70}},
		"default price": {avatar.OpenAI, nil, chatUsage, avatar.Usage{Input: 60, Output: 10, CacheRead: 40, Cost: 300 + 250 + 100}},
		"owner's price": {avatar.OpenAI, &avatar.Price{Input: avatar.Dollar, Output: 2 * avatar.Dollar}, events(chatUsage, "[DONE]"),
			avatar.Usage{Input: 60, Output: 10, CacheRead: 40, Cost: 60 + 20 + 20}},
		"responses": {avatar.OpenAI, nil, events(`{"type":"response.output_text.delta","delta":"hi"}`,
			`{"type":"response.completed","response":{"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":40},"output_tokens":10}}}`),
			avatar.Usage{Input: 60, Output: 10, CacheRead: 40, Cost: 300 + 250 + 100}},
		"cache written": {avatar.OpenAI, nil, `{"usage":{"input_tokens":100,"input_tokens_details":{"cached_tokens":40,"cache_write_tokens":20},"output_tokens":10}}`,
			avatar.Usage{Input: 40, Output: 10, CacheRead: 40, CacheWrite: 20, Cost: 200 + 250 + 100 + 125}},
		"unreported": {avatar.OpenAI, nil, events(`{"choices":[{"delta":{"content":"123456789"}}],"usage":{"prompt_tokens":-5}}`, "[DONE]"),
			avatar.Usage{Input: 49, Output: 4, Cost: 245 + 100, Estimated: 245 + 100}},
	} {
		r := newRig(t, c.provider, canned(200, c.answer), func(config *Config) { config.Credential.Price = c.price })
		if got := r.post(r.path, plain); got.body != c.answer {
			t.Errorf("%s: the answer became %q", name, got.body)
		}
		if got := testenv.Receive(t, "usage", r.usage); got != c.want {
			t.Errorf("%s: got %+v, want %+v", name, got, c.want)
		}
	}
}

func TestCountingTokensIsFree(t *testing.T) {
	r := newRig(t, avatar.Anthropic, canned(200, `{"input_tokens":9}`))
	if got := r.post(countPath, plain); got.body != `{"input_tokens":9}` || len(r.usage) != 0 {
		t.Errorf("got %v and %d charges", got, len(r.usage))
	}
}

func TestHangingUpDoesNotDodgeTheCount(t *testing.T) {
	t.Run("while it streams", func(t *testing.T) {
		r := newRig(t, avatar.Anthropic, func(w http.ResponseWriter, r *http.Request) {
			canned(200, events(`{"type":"message_start","message":{"usage":{"input_tokens":777,"output_tokens":1}}}`,
				`{"delta":{"text":"`+strings.Repeat("abc", 900)+`"}}`, `"last"`))(w, r)
			w.(http.Flusher).Flush()
			<-r.Context().Done()
		})
		response, err := r.open(t.Context(), r.path, plain)
		if err != nil {
			t.Fatal(err)
		}
		// The answer never ends, so this also shows that it is not buffered.
		if _, err := bufio.NewReader(response.Body).ReadString('c'); err != nil {
			t.Fatal(err)
		}
		response.Body.Close()
		if got := testenv.Receive(t, "usage", r.usage); got.Input != 777 || got.Output < 900 || got.Estimated != got.Cost-777*2 {
			t.Errorf("charged %+v", got)
		}
	})
	t.Run("before any answer", func(t *testing.T) {
		ctx, hangUp := context.WithCancel(t.Context())
		defer hangUp()
		r := newRig(t, avatar.Anthropic, func(_ http.ResponseWriter, r *http.Request) {
			_, _ = io.Copy(io.Discard, r.Body)
			hangUp()
			<-r.Context().Done()
		})
		if response, err := r.open(ctx, r.path, plain); err == nil {
			response.Body.Close()
		}
		if got := testenv.Receive(t, "usage", r.usage); got != (avatar.Usage{Unanswered: 2 * avatar.Money(len(plain)/bytesPerToken+1)}) {
			t.Errorf("charged %+v", got)
		}
	})
}

func TestAWholeAnswerIsChargedEvenIfItsBodyIsLost(t *testing.T) {
	r := newRig(t, avatar.Anthropic, canned(200, `{"content":`, "Content-Length", "999"))
	r.post(r.path, plain)
	if got := testenv.Receive(t, "usage", r.usage); got.Cost == 0 || got.Estimated != got.Cost || got.Unanswered != 0 {
		t.Errorf("charged %+v", got)
	}
}

func TestUnseenThinkingIsChargedByTimeUpToTheRequestsLimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		m := newMeter(request{maxTokens: 5000})
		for _, want := range []int64{3000, 5000} {
			time.Sleep(30 * time.Second)
			if got := m.total().output; got != want {
				t.Errorf("got %d tokens, want %d", got, want)
			}
		}
	})
}

func TestModelsArePricedByFamily(t *testing.T) {
	for model, want := range map[string]avatar.Money{"claude-haiku-4-5-20251001": 1, "claude-sonnet-4-6": 3, "claude-opus-4-8": 5, "claude-opus-4-1": 15, "claude-new-1": 15} {
		if got := New(Config{Model: model}).ratesFor(0).Input; got != want*avatar.Dollar {
			t.Errorf("%s costs %v", model, got.Dollars())
		}
	}
}

func TestCurrentModelsCostWhatAnthropicCharges(t *testing.T) {
	used := tokens{input: 1000, cacheRead: 50_000, output: 100}
	for model, want := range map[string]avatar.Money{
		"claude-sonnet-5-6": 8000, "claude-opus-5-6": 16_000, "claude-fable-5-1": 27_500, "claude-fable-5-2": 22_000, "claude-haiku-5-5": 650,
	} {
		if got := charge(New(Config{Model: model}).ratesFor(used.prompt()), used).Cost; got != want {
			t.Errorf("%s costs %d, want %d", model, got, want)
		}
	}
	if got := New(Config{Model: "claude-haiku-5-5"}).ratesFor(100_001); got != cents(50, 250, 5) {
		t.Errorf("a long prompt costs %+v", got)
	}
	own := map[string]avatar.Rates{"claude-sonnet-5": cents(1, 2, 3)}
	if got := New(Config{Model: "claude-sonnet-5-6", Prices: own}).ratesFor(0); got != cents(1, 2, 3) {
		t.Errorf("the operator's price gave way to %+v", got)
	}
}

func TestCachedInputCostsATenthFromGPT5On(t *testing.T) {
	credential := avatar.Credential{Provider: avatar.OpenAI, Price: &avatar.Price{Input: 100}}
	for model, want := range map[string]avatar.Money{"gpt-5-mini": 10, "gpt-6": 10, "openai/gpt-5.6": 10, "gpt-4o": 50, "gpt-oss-120b": 50} {
		if got := New(Config{Credential: credential, Model: model}).ratesFor(0).CacheRead; got != want {
			t.Errorf("%s: got %d, want %d", model, got, want)
		}
	}
}

func FuzzMeter(f *testing.F) {
	f.Add(`{"type":"message_start","message":{"usage":{"input_tokens":1e30}}}`, `{"usage":{"prompt_tokens":5,"total_tokens":-1}}`)
	f.Fuzz(func(t *testing.T, first, second string) {
		m := newMeter(request{})
		m.event([]byte(first))
		m.event([]byte(second))
		if used := charge(avatar.Rates{Input: avatar.MaxPrice, Output: avatar.MaxPrice, CacheRead: avatar.MaxPrice}, m.total()); used.Cost <= 0 || min(used.Input, used.CacheRead, used.CacheWrite) < 0 || used.Output < 1 {
			t.Errorf("charged %+v", used)
		}
	})
}
