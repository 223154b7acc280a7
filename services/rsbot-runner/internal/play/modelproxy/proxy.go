// Package modelproxy is a sandbox's only way to a model. It adds the owner's credential, which the sandbox never
// sees, and counts what each request costs. It passes nothing that would make the provider fetch or run something
// for the agent. Its caller is not trusted.
package modelproxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"net/http/httptrace"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	maxBodyBytes = 8 << 20
	// maxInFlight is how many requests run at once; the rest wait. It also bounds how many can overshoot a budget.
	maxInFlight   = 4
	recordTimeout = 30 * time.Second

	messagesPath  = "/v1/messages"
	countPath     = "/v1/messages/count_tokens"
	chatPath      = "/v1/chat/completions"
	responsesPath = "/v1/responses"
)

// Config describes one avatar's proxy. The callbacks are required, and may be called concurrently.
type Config struct {
	Credential avatar.Credential
	// Model is the only one that may be asked for.
	Model string
	// Prices are the operator's, by the start of a Claude model's name. They replace the built-in ones.
	Prices map[string]avatar.Rates
	// AnthropicURL, if set, replaces Anthropic's own.
	AnthropicURL string
	// Transport defaults to http.DefaultTransport. An owner chooses the URL
	// of an OpenAI-compatible server, so give one that guards what it dials.
	Transport http.RoundTripper
	// Admit is asked before each request. An error refuses it, in a way that neither engine retries.
	Admit func(context.Context) error
	// Record gets what a request used before its handler returns, with a context that outlives the caller.
	Record func(context.Context, avatar.Usage)
	// OnRefusal is called when the provider refuses in a way that an immediate retry will not change. It is called
	// before the engine gets the answer, since an engine may then wait in silence.
	OnRefusal func(avatar.Fault)
	// OnActivity is called for each request sent and each piece of an answer. It must be cheap.
	OnActivity func()
	Logger     *slog.Logger
}

// Proxy is the http.Handler to serve on a sandbox's loopback.
type Proxy struct {
	Config
	health health
	slots  chan struct{}
	secret *strings.Replacer
}

// New returns the proxy for one turn.
func New(config Config) *Proxy {
	p := &Proxy{Config: config, slots: make(chan struct{}, maxInFlight), secret: newRedactor(config.Credential.Secret)}
	p.AnthropicURL = strings.TrimRight(cmp.Or(p.AnthropicURL, "https://api.anthropic.com"), "/")
	p.Transport = cmp.Or(p.Transport, http.DefaultTransport)
	p.Logger = cmp.Or(p.Logger, slog.New(slog.DiscardHandler))

	return p
}

// ServeHTTP checks a request's route, its body and the owner's budget, and then forwards it.
func (p *Proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	target := p.target(r)
	if target == "" {
		refuse(w, http.StatusNotFound, "Waygate's model proxy does not serve this route")
		return
	}
	if p.Credential.Provider == avatar.ClaudePlan && !strings.HasPrefix(r.UserAgent(), "claude-cli/") {
		refuse(w, http.StatusForbidden, "a Claude plan is only for Claude Code")
		return
	}
	select {
	case p.slots <- struct{}{}:
		defer func() { <-p.slots }()
	case <-r.Context().Done():
		return
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		refuse(w, http.StatusRequestEntityTooLarge, "request too large: Waygate passes at most 8 MB")
		return
	}
	request, err := p.validate(r.URL.Path, body)
	if err != nil {
		p.Logger.Debug("refused a model request", "cause", err)
		refuse(w, http.StatusBadRequest, "Waygate refused this request: "+err.Error())
		return
	}
	if err := p.Admit(r.Context()); err != nil {
		refuse(w, http.StatusPaymentRequired, err.Error())
		return
	}
	p.forward(w, r, target, request)
}

// target returns the provider's URL for a request, or "" if it is not to be passed.
// Nothing in it comes from the caller.
func (p *Proxy) target(r *http.Request) string {
	switch compatible := p.Credential.Provider == avatar.OpenAI; {
	case r.Method != http.MethodPost:
		return ""
	case compatible && (r.URL.Path == chatPath || r.URL.Path == responsesPath):
		return p.Credential.BaseURL + strings.TrimPrefix(r.URL.Path, "/v1")
	case compatible, r.URL.Path != messagesPath && r.URL.Path != countPath:
		return ""
	case r.URL.RawQuery == "beta=true":
		return p.AnthropicURL + r.URL.Path + "?beta=true"
	}
	return p.AnthropicURL + r.URL.Path
}

// forward sends a validated request to the provider, relays the answer, and records its cost.
func (p *Proxy) forward(w http.ResponseWriter, r *http.Request, target string, request request) {
	var sent atomic.Bool
	ctx := httptrace.WithClientTrace(r.Context(), &httptrace.ClientTrace{WroteHeaders: func() { sent.Store(true) }})
	outgoing, err := http.NewRequestWithContext(ctx, http.MethodPost, target, bytes.NewReader(request.body))
	if err != nil {
		refuse(w, http.StatusBadGateway, "the provider's URL is not valid; set the credential again")
		return
	}
	outgoing.Header = p.requestHeader(r.Header)

	meter := newMeter(request)
	p.OnActivity()
	defer p.health.begin()()
	// RoundTrip is used instead of a Client, so that no redirect is followed.
	response, err := p.Transport.RoundTrip(outgoing)
	if err != nil {
		if ctx.Err() == nil {
			p.health.answered(http.StatusBadGateway, nil)
		} else if sent.Load() {
			p.record(r, meter) // A provider may bill for what it began, even though nobody waited for it.
		}
		fail(w, http.StatusBadGateway, "cannot reach the provider: "+p.secret.Replace(err.Error()))
		return
	}
	defer response.Body.Close()
	p.health.answered(response.StatusCode, response.Header)
	if response.StatusCode != http.StatusOK {
		p.relayFailure(w, response)
		return
	}
	err = p.relay(w, response, meter)
	p.record(r, meter)
	if err != nil && !errors.Is(err, context.Canceled) {
		p.Logger.Debug("a model's answer was cut short", "cause", p.secret.Replace(err.Error()))
	}
}

// record prices what the meter counted, and reports it.
func (p *Proxy) record(r *http.Request, meter *meter) {
	if r.URL.Path == countPath || meter.refused() {
		return // Counting tokens is free, and so is a request that was refused before any output.
	}
	ctx, cancel := context.WithTimeout(context.WithoutCancel(r.Context()), recordTimeout)
	defer cancel()
	p.Record(ctx, meter.usage(p.ratesFor))
}

// These are the headers that pass, in canonical form. A name that ends in a dash is a prefix.
var (
	chatHeaders      = []string{"Accept", "User-Agent"}
	anthropicHeaders = []string{
		"Accept", "User-Agent", "Anthropic-Version", "Anthropic-Beta", "Anthropic-Dangerous-Direct-Browser-Access",
		"X-App", "X-Claude-Code-Session-Id", "X-Stainless-",
	}
	answerHeaders = []string{
		"Content-Type", "Request-Id", "X-Request-Id", "Retry-After", "Retry-After-Ms", "X-Should-Retry",
		"Anthropic-Ratelimit-", "X-Ratelimit-",
	}
)

// copyHeaders copies the allowed headers, with the credential taken out of their values.
func (p *Proxy) copyHeaders(to, from http.Header, allowed []string) {
	for name, values := range from {
		passes := slices.ContainsFunc(allowed, func(entry string) bool {
			return name == entry || (strings.HasSuffix(entry, "-") && strings.HasPrefix(name, entry))
		})
		if passes {
			to.Set(name, p.secret.Replace(strings.Join(values, ",")))
		}
	}
}

// requestHeader returns the headers to send to the provider, with the real credential. For a Claude
// plan, the User-Agent and the OAuth beta header must come from Claude Code: the proxy never adds
// them.
func (p *Proxy) requestHeader(from http.Header) http.Header {
	header := http.Header{"Content-Type": {"application/json"}}
	if p.Credential.Provider == avatar.OpenAI {
		p.copyHeaders(header, from, chatHeaders)
	} else {
		p.copyHeaders(header, from, anthropicHeaders)
	}
	if p.Credential.Provider == avatar.Anthropic {
		header.Set("X-Api-Key", p.Credential.Secret)
	} else {
		header.Set("Authorization", "Bearer "+p.Credential.Secret)
	}
	return header
}
