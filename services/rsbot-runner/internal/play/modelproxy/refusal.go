package modelproxy

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/waygate/waygate/internal/plaintext"
	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/internal/web"
	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

const (
	maxFailureBytes = 64 << 10
	maxMessageBytes = 300
)

var (
	noCreditWords = regexp.MustCompile(`(?i)credit balance|insufficient_quota|API usage limits|spend_limit_reached|billing_hard_limit`)
	badKeyWords   = regexp.MustCompile(`(?i)API key not valid|(invalid|incorrect) API key|token has been revoked|organization has been disabled`)
	// maskedKey matches a key that a provider has quoted with its middle replaced by asterisks.
	maskedKey = regexp.MustCompile(`[\w-]*\*{3,}[\w-]*`)
)

// relayFailure passes on an answer that is not a success, and reports it if it is a refusal.
func (p *Proxy) relayFailure(w http.ResponseWriter, response *http.Response) {
	status := response.StatusCode
	if status < http.StatusBadRequest {
		p.reject(w, fmt.Sprintf("the provider answered %d, and Waygate follows no redirects; check its URL", status))
		return
	}
	data, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxFailureBytes))
	if err != nil {
		data = nil // A cut body could end in half a secret, which would not be redacted.
	}
	body := maskedKey.ReplaceAllString(p.secret.Replace(string(data)), "[credential]")
	kind, until := p.classify(status, response.Header, body)
	if kind != "" {
		p.OnRefusal(avatar.Fault{Kind: kind, Message: cmp.Or(messageIn(body), http.StatusText(status)), Until: until})
	}
	p.copyHeaders(w.Header(), response.Header, answerHeaders)
	if kind == avatar.BadKey || kind == avatar.NoCredit {
		w.Header().Set("X-Should-Retry", "false")
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, body) // This fails only if the caller has gone.
}

// reject reports an answer that no model's API would give, and keeps it from the engine.
func (p *Proxy) reject(w http.ResponseWriter, message string) {
	p.OnRefusal(avatar.Fault{Kind: avatar.Rejected, Message: strings.TrimSpace(message)})
	refuse(w, http.StatusBadGateway, message)
}

// reportStreamedFailure reports an error that came as an event, after the status 200. The Responses
// API reports even a lack of credit this way, and an engine may mistake that for a temporary error.
func (p *Proxy) reportStreamedFailure(event string) {
	switch {
	case noCreditWords.MatchString(event):
		p.OnRefusal(avatar.Fault{Kind: avatar.NoCredit, Message: messageIn(p.secret.Replace(event))})
	case strings.Contains(event, "rate_limit"):
		p.health.answered(http.StatusTooManyRequests, nil)
	default:
		p.health.answered(http.StatusServiceUnavailable, nil)
	}
}

// classify returns the kind of a provider's refusal, and when its limit ends. The kind is empty for
// an error that an immediate retry may get past.
func (p *Proxy) classify(status int, header http.Header, body string) (kind avatar.FaultKind, until time.Time) {
	limited := status == http.StatusTooManyRequests
	resets, _ := strconv.ParseInt(header.Get("Anthropic-Ratelimit-Unified-Reset"), 10, 64)
	planSpent := header.Get("Anthropic-Ratelimit-Unified-Status") == "rejected" && resets > 0
	switch {
	case status >= http.StatusInternalServerError:
		return "", time.Time{}
	case limited && planSpent && p.Credential.Provider == avatar.ClaudePlan:
		return avatar.PlanLimit, time.Unix(resets, 0)
	case status == http.StatusPaymentRequired, noCreditWords.MatchString(body):
		return avatar.NoCredit, time.Time{}
	case status == http.StatusUnauthorized, badKeyWords.MatchString(body):
		return avatar.BadKey, time.Time{}
	case limited:
		return avatar.RateLimited, retryAt(header)
	}
	return "", time.Time{}
}

// retryAt returns when an answer asks for the next attempt, or the zero time if it does not say.
func retryAt(header http.Header) time.Time {
	return retry.ParseAfter(header.Get("Retry-After"), time.Now())
}

// messageIn returns the message in a JSON error body, on one line.
func messageIn(body string) string {
	var decoded any
	// A body that is not JSON gives an empty message.
	_ = json.Unmarshal([]byte(body), &decoded)
	words := strings.FieldsFunc(firstMessage(decoded), func(r rune) bool { return r == ' ' || unicode.IsControl(r) })
	return plaintext.Clip(strings.Join(words, " "), maxMessageBytes)
}

// firstMessage looks under "error", "message" and "response", at any depth, because each server nests its errors differently.
func firstMessage(value any) string {
	switch value := value.(type) {
	case map[string]any:
		return cmp.Or(firstMessage(value["error"]), firstMessage(value["message"]), firstMessage(value["response"]))
	case []any:
		if len(value) > 0 {
			return firstMessage(value[0])
		}
	case string:
		return value
	}
	return ""
}

// refuse answers with an error of the proxy's own that is not worth retrying.
func refuse(w http.ResponseWriter, status int, message string) {
	w.Header().Set("X-Should-Retry", "false")
	fail(w, status, message)
}

// fail writes an error as JSON that both Anthropic's and OpenAI's clients can read.
func fail(w http.ResponseWriter, status int, message string) {
	type detail struct {
		Type    string `json:"type"`
		Message string `json:"message"`
	}
	web.WriteJSON(w, status, struct {
		Type  string `json:"type"`
		Error detail `json:"error"`
	}{"error", detail{"waygate_error", message}})
}
