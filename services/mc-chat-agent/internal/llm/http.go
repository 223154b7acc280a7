package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/waygate/waygate/internal/retry"
)

// The package speaks HTTP itself because it needs two requests of each API, and
// the providers' SDKs take about 2 GB of memory to compile.
const maxReplyBytes = 8 << 20

// httpClient follows no redirect, which would take the key to another host.
var httpClient = &http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}

var errNotTheAPI = errors.New("the reply is not in the form of the API that AI_API names")

// apiError is a failure that the API reported.
type apiError struct {
	status int
	header http.Header
	Detail errorDetail `json:"error"`
}

// errorDetail is the "error" object of a reply, which has this form in all the APIs.
type errorDetail struct {
	Type    string `json:"type"`
	Message string `json:"message"`
	// Code is a word at OpenAI, and an HTTP status at OpenRouter.
	Code json.RawMessage `json:"code"`
}

// asError returns the error for a failure that came in a reply with the status 200.
func (d *errorDetail) asError() error {
	status, err := strconv.Atoi(string(d.Code))
	if err != nil {
		status = http.StatusBadGateway
	}
	return &apiError{status: status, Detail: *d}
}

// Error returns the status and message, with the request's id, which the provider's support asks
// for.
func (e *apiError) Error() string {
	text := fmt.Sprintf("the API answered %d: %.500s", e.status, e.Detail.Message)
	if id := cmp.Or(e.header.Get("Request-Id"), e.header.Get("X-Request-Id")); id != "" {
		text += " (request " + id + ")"
	}
	return text
}

// forRetry wraps the error so that it tells a retry.Policy whether to try again, and when.
func (e *apiError) forRetry() error {
	mayPass := e.status >= http.StatusInternalServerError || e.status == http.StatusTooManyRequests ||
		e.status == http.StatusRequestTimeout || e.status == http.StatusConflict
	if advice, err := strconv.ParseBool(e.header.Get("X-Should-Retry")); err == nil {
		mayPass = advice
	}
	if failure := Diagnose(e); !mayPass || failure == NoCredit || failure == NoTools {
		return retry.Permanent(e)
	}
	if wait, err := time.ParseDuration(e.header.Get("Retry-After-Ms") + "ms"); err == nil {
		return retry.After(e, wait)
	}
	if until := retry.ParseAfter(e.header.Get("Retry-After"), time.Now()); !until.IsZero() {
		return retry.After(e, time.Until(until))
	}
	return e
}

// fetch sends one request to the API, and returns the body of the reply.
func (c *Client) fetch(ctx context.Context, method, path string, body []byte) ([]byte, error) {
	request, err := http.NewRequestWithContext(ctx, method, cmp.Or(c.setup.BaseURL, c.api.defaultBaseURL())+path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	c.api.authorize(request.Header, c.setup.APIKey)
	request.Header.Set("Content-Type", "application/json")
	response, err := httpClient.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	reply, err := io.ReadAll(http.MaxBytesReader(nil, response.Body, maxReplyBytes))
	if err != nil || response.StatusCode == http.StatusOK {
		return reply, err
	}
	refusal := &apiError{status: response.StatusCode, header: response.Header}
	if json.Unmarshal(reply, refusal) != nil || refusal.Detail.Message == "" {
		refusal.Detail.Message = string(reply) // The body may be a proxy's plain text.
	}
	if c.setup.APIKey != "" {
		// Some servers quote the key that they refuse, and the message goes to the log.
		refusal.Detail.Message = strings.ReplaceAll(refusal.Detail.Message, c.setup.APIKey, "[the key]")
	}
	return nil, refusal
}
