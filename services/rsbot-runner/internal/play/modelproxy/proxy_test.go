package modelproxy

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	secret = "sk-real/secret+1"
	plain  = `{"model":"claude-sonnet-5-6","max_tokens":5000,"stream":true,"messages":[{"role":"user","content":"hi"}]}`
)

// rig is a proxy in front of a provider that the test plays.
type rig struct {
	t        *testing.T
	proxy    *Proxy
	url      string
	path     string
	reached  atomic.Int32
	usage    chan avatar.Usage
	refusals chan avatar.Fault
}

func newRig(t *testing.T, provider avatar.Provider, answer http.HandlerFunc, edits ...func(*Config)) *rig {
	r := &rig{t: t, path: messagesPath, usage: make(chan avatar.Usage, 99), refusals: make(chan avatar.Fault, 99)}
	upstream := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		r.reached.Add(1)
		answer(w, request)
	}))
	t.Cleanup(upstream.Close)
	config := Config{
		Credential: avatar.Credential{Provider: provider, Secret: secret}, Model: "claude-sonnet-5-6",
		AnthropicURL: upstream.URL, Transport: upstream.Client().Transport,
		Record: func(ctx context.Context, usage avatar.Usage) {
			if ctx.Err() == nil {
				r.usage <- usage
			}
		},
		Admit:      func(context.Context) error { return nil },
		OnActivity: func() {},
		OnRefusal:  func(refusal avatar.Fault) { r.refusals <- refusal },
	}
	if provider == avatar.OpenAI {
		r.path, config.Credential.BaseURL = chatPath, upstream.URL+"/api"
	}
	for _, edit := range edits {
		edit(&config)
	}
	r.proxy = New(config)
	server := httptest.NewServer(r.proxy)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *rig) open(ctx context.Context, path, body string, header ...string) (*http.Response, error) {
	request, _ := http.NewRequestWithContext(ctx, http.MethodPost, r.url+path, strings.NewReader(body))
	request.Header.Set("User-Agent", "claude-cli/2")
	for i := 0; i < len(header); i += 2 {
		request.Header.Set(header[i], header[i+1])
	}
	return http.DefaultClient.Do(request)
}

type reply struct {
	status int
	header http.Header
	body   string
}

func (r *rig) post(path, body string, header ...string) reply {
	response, err := r.open(r.t.Context(), path, body, header...)
	if err != nil {
		r.t.Error(err)
		return reply{}
	}
	defer response.Body.Close()
	data, _ := io.ReadAll(response.Body)
	return reply{response.StatusCode, response.Header, string(data)}
}

func canned(status int, body string, header ...string) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(io.Discard, r.Body)
		if strings.HasPrefix(body, "data:") {
			w.Header().Set("Content-Type", "text/event-stream")
		}
		for i := 0; i < len(header); i += 2 {
			w.Header().Set(header[i], header[i+1])
		}
		w.WriteHeader(status)
		fmt.Fprint(w, body)
	}
}

func events(data ...string) string { return "data: " + strings.Join(data, "\n\ndata: ") + "\n\n" }

func TestOnlyTheCredentialAndListedHeadersGoOut(t *testing.T) {
	for provider, want := range map[avatar.Provider]string{
		avatar.Anthropic:  "/v1/messages?beta=true|" + secret + "||b|",
		avatar.ClaudePlan: "/v1/messages?beta=true||Bearer " + secret + "|b|",
		avatar.OpenAI:     "/api/chat/completions||Bearer " + secret + "||",
	} {
		seen := make(chan string, 1)
		r := newRig(t, provider, func(w http.ResponseWriter, r *http.Request) {
			seen <- strings.Join([]string{r.RequestURI, r.Header.Get("X-Api-Key"), r.Header.Get("Authorization"), r.Header.Get("Anthropic-Beta"), r.Header.Get("Cookie")}, "|")
			canned(200, "{}", "Set-Cookie", "a=b", "Anthropic-Organization-Id", "org", "Anthropic-Ratelimit-Unified-Status", "allowed")(w, r)
		})
		got := r.post(r.path+"?beta=true", plain, "X-Api-Key", "mine", "Authorization", "mine", "Anthropic-Beta", "b", "Cookie", "c")
		if sent := testenv.Receive(t, "the request", seen); sent != want {
			t.Errorf("%s was sent %s", provider, sent)
		}
		if got.header.Get("Set-Cookie")+got.header.Get("Anthropic-Organization-Id")+got.header.Get("Anthropic-Ratelimit-Unified-Status") != "allowed" {
			t.Errorf("%s answered with %v", provider, got.header)
		}
	}
}

func TestRefusedRequestsNeverReachTheProvider(t *testing.T) {
	broke := func(c *Config) { c.Admit = func(context.Context) error { return errors.New("the budget is spent") } }
	r := newRig(t, avatar.ClaudePlan, canned(200, "{}"), broke)
	for _, c := range []struct {
		got    reply
		status int
		want   string
	}{
		{r.post("/v1/messages/batches", plain), 404, "route"},
		{r.post("/v1/messages/../files", plain), 404, "route"},
		{r.post(chatPath, plain), 404, "route"},
		{r.post(messagesPath, plain, "User-Agent", "opencode/1"), 403, "only for Claude Code"},
		{r.post(messagesPath, plain+strings.Repeat(" ", maxBodyBytes)), 413, "8 MB"},
		{r.post(messagesPath, strings.Replace(plain, "sonnet", "opus", 1)), 400, "no other"},
		{r.post(messagesPath, plain), 402, "the budget is spent"},
	} {
		if c.got.status != c.status || !strings.Contains(c.got.body, c.want) {
			t.Errorf("got %v, want %d %q", c.got, c.status, c.want)
		}
	}
	if r.reached.Load() != 0 || len(r.usage) != 0 {
		t.Errorf("%d reached the provider, and %d were charged", r.reached.Load(), len(r.usage))
	}
}

func TestTheResponsesAPIKeepsAndRunsNothing(t *testing.T) {
	bodies := make(chan string, 1)
	r := newRig(t, avatar.OpenAI, func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		bodies <- r.URL.Path + string(body)
		fmt.Fprint(w, "{}")
	})
	const start = `{"model":"claude-sonnet-5-6",`
	r.post(responsesPath, start+`"store":true,"background":true,"previous_response_id":"resp_1","input":"hi"}`)
	if got := testenv.Receive(t, "the request", bodies); got != "/api/responses"+start+`"input":"hi","store":false}` {
		t.Errorf("the provider got %s", got)
	}
	for _, rest := range []string{
		`"tools":[{"type":"web_search"}]`, `"tools":[{"type":"mcp"}]`, `"input":[{"type":"item_reference","id":"msg_1"}]`,
		`"input":[{"content":[{"type":"input_image","file_id":"file-1"}]}]`, `"input":[{"content":[{"type":"input_image","image_url":"https://example.org/a"}]}]`,
	} {
		if got := r.post(responsesPath, start+rest+"}"); got.status != 400 {
			t.Errorf("%s gave %v", rest, got)
		}
	}
}

func TestRedirectsAreNotFollowed(t *testing.T) {
	r := newRig(t, avatar.OpenAI, canned(307, "", "Location", "/elsewhere"))
	if got := r.post(r.path, plain); got.status != 502 || got.header.Get("Location") != "" || r.reached.Load() != 1 {
		t.Errorf("got %v after %d requests", got, r.reached.Load())
	}
	if got := testenv.Receive(t, "the refusal", r.refusals); got.Kind != avatar.Rejected {
		t.Errorf("it would be tried for ever: %+v", got)
	}
}

func TestASuccessThatIsNotAModelsAnswerIsRejectedAndFree(t *testing.T) {
	for _, answer := range []http.HandlerFunc{canned(200, "<!doctype html><p>Welcome"), canned(200, `{"error":"Unexpected endpoint"}`)} {
		r := newRig(t, avatar.OpenAI, answer)
		got := r.post(r.path, plain)
		if refusal := testenv.Receive(t, "the refusal", r.refusals); got.status != 502 || refusal.Kind != avatar.Rejected || len(r.usage) != 0 {
			t.Errorf("got %v, %+v and %d charges", got, refusal, len(r.usage))
		}
	}
}

func TestOnlyModelsThatNeedItUseTheResponsesAPIBehindAGateway(t *testing.T) {
	for model, want := range map[string]bool{"gpt-5.4": true, "gpt-5.6-sol": true, "gpt-6": true, "gpt-5-mini": false, "gpt-5.1": false, "qwen3": false} {
		atGateway := NeedsResponsesAPI(avatar.Credential{Provider: avatar.OpenAI, BaseURL: "https://example.org/v1"}, model)
		if atOpenAI := NeedsResponsesAPI(avatar.Credential{Provider: avatar.OpenAI, BaseURL: openAIURL}, model); atGateway != want || !atOpenAI {
			t.Errorf("%s: %t at a gateway, and %t at OpenAI", model, atGateway, atOpenAI)
		}
	}
}

func TestAnErrorIsTroubleWhetherItIsAStatusOrAnEvent(t *testing.T) {
	for i, c := range []struct {
		answer http.HandlerFunc
		want   string
	}{
		{canned(429, "{}"), "limiting the rate"},
		{canned(529, "{}"), "overloaded"},
		{canned(200, events(`{"type":"error","error":{"type":"overloaded_error"}}`)), "overloaded"},
		{canned(200, events(`{"type":"response.failed","response":{"error":{"code":"rate_limit_exceeded"}}}`)), "limiting the rate"},
		{canned(200, events(`{"error":{"message":"The model went away."}}`, "[DONE]")), "overloaded"},
	} {
		var recovered atomic.Bool
		r := newRig(t, avatar.OpenAI, func(w http.ResponseWriter, request *http.Request) {
			if recovered.Load() {
				canned(200, events(`{"error":null}`, "[DONE]"))(w, request)
			} else {
				c.answer(w, request)
			}
		})
		r.post(r.path, plain)
		if got, _ := r.proxy.Trouble(time.Hour); !strings.Contains(got, c.want) || len(r.usage) != 0 {
			t.Errorf("case %d: got %q and %d charges, want %q", i, got, len(r.usage), c.want)
		}
		endRetry := r.proxy.health.begin()
		if got, _ := r.proxy.Trouble(-time.Second); !strings.Contains(got, "has not answered") {
			t.Errorf("case %d: while the retry hangs, got %q", i, got)
		}
		endRetry()
		recovered.Store(true)
		r.post(r.path, plain)
		if got, _ := r.proxy.Trouble(time.Hour); got != "" {
			t.Errorf("case %d: after a good answer, got %q", i, got)
		}
	}
}

func TestTroubleSaysWhenTheProvidersWaitEnds(t *testing.T) {
	past := time.Now().Add(-time.Hour).UTC().Format(http.TimeFormat)
	for _, c := range []struct {
		answer http.HandlerFunc
		wait   time.Duration
	}{
		{canned(429, "{}", "Retry-After", "600"), 10 * time.Minute},
		{canned(529, "{}", "Retry-After", "600"), 10 * time.Minute},
		{canned(429, "{}", "Retry-After", past), 0},
		{canned(429, "{}"), 0},
		{canned(200, "{}", "Retry-After", "600"), 0},
	} {
		r := newRig(t, avatar.OpenAI, c.answer)
		asked := time.Now()
		r.post(r.path, plain)
		_, until := r.proxy.Trouble(time.Hour)
		if until.IsZero() != (c.wait == 0) || c.wait > 0 && (until.Before(asked.Add(c.wait)) || time.Until(until) > c.wait) {
			t.Errorf("want a wait of %v, got one until %v", c.wait, until)
		}
	}
}

func TestTheCredentialNeverComesBack(t *testing.T) {
	const echo = `{"error":{"message":"` + secret + ` sk-real\/secret+1 sk-real%2Fsecret%2B1"}}`
	for _, answer := range []http.HandlerFunc{
		canned(200, echo, "Request-Id", secret), canned(200, events(echo)), canned(401, echo), canned(500, echo),
		canned(401, `{"error":{"message":"Incorrect API key provided: sk-real*****et1."}}`),
	} {
		r := newRig(t, avatar.OpenAI, answer)
		got := fmt.Sprint(r.post(r.path, plain))
		if len(r.refusals) > 0 {
			got += fmt.Sprint(<-r.refusals)
		}
		if strings.Contains(got, "sk-real") || !strings.Contains(got, "[credential]") {
			t.Errorf("the sandbox or the owner got %s", got)
		}
	}
}

func TestRefusalsAreReported(t *testing.T) {
	resets := time.Now().Add(3 * time.Hour)
	const body = `{"error":{"message":"no,\nsorry"}}`
	for _, c := range []struct {
		answer http.HandlerFunc
		kind   avatar.FaultKind
		wait   time.Duration
	}{
		{canned(401, body), avatar.BadKey, 0},
		{canned(402, body), avatar.NoCredit, 0},
		{canned(400, `{"error":{"message":"no, sorry","x":"Your credit balance is too low"}}`), avatar.NoCredit, 0},
		{canned(429, `{"error":{"message":"no, sorry","code":"insufficient_quota"}}`), avatar.NoCredit, 0},
		{canned(429, `{"error":{"message":"no, sorry","details":{"error_code":"enforced_spend_limit_reached"}}}`), avatar.NoCredit, 0},
		{canned(400, `{"error":{"message":"no, sorry","x":"You have reached your specified workspace API usage limits."}}`), avatar.NoCredit, 0},
		{canned(200, events(`{"type":"response.created"}`, `{"type":"error","error":{"code":"insufficient_quota","message":"no, sorry"}}`)), avatar.NoCredit, 0},
		{canned(429, body), avatar.RateLimited, 0},
		{canned(429, body, "Retry-After", "3600"), avatar.RateLimited, time.Hour},
		{canned(429, body, "Retry-After", "1e30"), avatar.RateLimited, math.MaxInt32 * time.Second},
		{canned(429, body, "Retry-After", resets.UTC().Format(http.TimeFormat)), avatar.RateLimited, 3 * time.Hour},
		{canned(429, body, "Anthropic-Ratelimit-Unified-Status", "rejected", "Anthropic-Ratelimit-Unified-Reset", fmt.Sprint(resets.Unix())), avatar.PlanLimit, 3 * time.Hour},
		{canned(529, body), "", 0},
		{canned(400, body), "", 0},
	} {
		r := newRig(t, avatar.ClaudePlan, c.answer)
		r.post(r.path, plain)
		got := avatar.Fault{Message: "no, sorry"}
		if len(r.refusals) > 0 {
			got = <-r.refusals
		}
		if got.Kind != c.kind || got.Message != "no, sorry" || (max(0, time.Until(got.Until))-c.wait).Abs() > 30*time.Minute || len(r.usage) != 0 {
			t.Errorf("got %+v and %d charges, want %s for %v", got, len(r.usage), c.kind, c.wait)
		}
	}
}

func TestABurstOvershootsABudgetByOnlyTheRequestsInFlight(t *testing.T) {
	release := make(chan struct{})
	var spent atomic.Bool
	r := newRig(t, avatar.Anthropic, func(w http.ResponseWriter, r *http.Request) {
		<-release
		canned(200, "{}")(w, r)
	}, func(c *Config) {
		c.Record = func(context.Context, avatar.Usage) { spent.Store(true) }
		c.Admit = func(context.Context) error {
			if spent.Load() {
				return errors.New("spent")
			}
			return nil
		}
	})
	const burst = 5 * maxInFlight
	done := make(chan reply, burst)
	for range burst {
		go func() { done <- r.post(r.path, plain) }()
	}
	testenv.Eventually(t, "the slots fill", func() bool { return r.reached.Load() >= maxInFlight })
	close(release)
	for range burst {
		testenv.Receive(t, "an answer", done)
	}
	if got := r.reached.Load(); got != maxInFlight {
		t.Errorf("%d requests were paid for", got)
	}
}
