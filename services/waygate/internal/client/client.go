// Package client carries raw MCP messages to a front over Streamable HTTP.
package client

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptrace"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

const (
	// maxMessageBytes has room for a result of 8 MiB, which a response holds twice, once escaped as text.
	maxMessageBytes = 64 << 20
	restartWait     = 3 * time.Second
	retryInterval   = 100 * time.Millisecond
)

// Locator finds a front's base URL and a token for it. Unless start is set, it
// must not start one.
type Locator func(ctx context.Context, start bool) (baseURL, token string, err error)

// Client sends MCP messages to one endpoint of a front. It is safe for concurrent use.
type Client struct {
	locate Locator
	route  string
	http   http.Client
	// timeout limits an exchange. It is longer than any call may take, so it expires only if the front is frozen.
	timeout time.Duration

	mu    sync.Mutex
	known front
}

type front struct{ baseURL, token string }

// New returns a client of one game's endpoint, or with an empty game the one for all.
func New(locate Locator, game string) *Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.DialContext = (&net.Dialer{Timeout: 5 * time.Second}).DialContext
	// Connections are not reused, because an idle one may lead to a front that has died. A call on it would
	// have an unknown outcome, while a new connection is refused, and can safely be tried again.
	transport.DisableKeepAlives = true
	return &Client{locate: locate, timeout: wire.MaxTimeout + time.Minute, route: strings.TrimSuffix("/mcp/"+game, "/"), http: http.Client{
		Transport: transport,
		// Redirects are not followed, because one would turn the POST into a GET.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}}
}

// Exchange is one HTTP request to the endpoint.
type Exchange struct {
	Method string
	Header http.Header
	Body   []byte
	// Passive keeps the request from starting a Waygate.
	Passive bool
	// Stream marks a response that stays open. Any other has a time limit.
	Stream bool
	// OnHeader, if set, gets the response's header before any message.
	OnHeader func(http.Header)
	// OnMessage gets each JSON-RPC message of the response.
	OnMessage func(json.RawMessage)
}

// ErrBroken is wrapped when a request may have been acted on.
var ErrBroken = errors.New("the connection to Waygate broke before the answer came, so the outcome is unknown; check before repeating the call")

// Do makes an exchange. Across a restart of the front it sends the request
// again, but only when it is sure that the front did not act on it.
func (c *Client) Do(ctx context.Context, x Exchange) error {
	if !x.Stream {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, c.timeout)
		defer cancel()
	}
	var stale front
	for giveUp := time.Now().Add(restartWait); ; {
		to, err := c.find(ctx, stale, !x.Passive)
		if err != nil {
			return err
		}
		err = c.try(ctx, to, x)
		op, _ := errors.AsType[*net.OpError](err)
		unreachable := op != nil && op.Op == "dial"
		mayBeRestarted := errors.Is(err, errUnauthorized) && to != stale // A restarted front refuses the local token of the one before.
		if !unreachable && !mayBeRestarted || ctx.Err() != nil {
			return err
		}
		if unreachable && to == stale && time.Now().After(giveUp) {
			return fmt.Errorf("cannot reach Waygate at %s (%w); check that it is running", to.baseURL, op.Err)
		}
		if to == stale && pause.For(ctx, retryInterval) != nil {
			return err
		}
		stale = to
	}
}

// find returns the front's address and token. It calls the Locator again if the known ones equal stale.
func (c *Client) find(ctx context.Context, stale front, start bool) (front, error) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.known == stale || c.known == (front{}) {
		baseURL, token, err := c.locate(ctx, start)
		if err != nil {
			return front{}, err
		}
		c.known = front{baseURL, token}
	}
	return c.known, nil
}

func (c *Client) try(ctx context.Context, to front, x Exchange) error {
	var connected atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }})
	request, err := http.NewRequestWithContext(ctx, x.Method, to.baseURL+c.route, bytes.NewReader(x.Body))
	if err != nil {
		return err
	}
	if x.Header != nil {
		request.Header = x.Header.Clone()
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Accept", "application/json, text/event-stream")
	if to.token != "" {
		request.Header.Set("Authorization", "Bearer "+to.token)
	}
	response, err := c.http.Do(request)
	switch {
	case err == nil:
	case !connected.Load():
		return fmt.Errorf("cannot connect to Waygate, so nothing was done (%w); check WAYGATE_URL, and whether it is http or https", err)
	case strings.Contains(err.Error(), "malformed HTTP"): // net/http has no type for this error.
		return fmt.Errorf("%s does not speak HTTP; WAYGATE_URL needs the front's port (8770 by default), not the hub's", to.baseURL)
	default:
		return fmt.Errorf("%w (%w)", ErrBroken, err)
	}
	defer response.Body.Close()
	if x.OnHeader != nil {
		x.OnHeader(response.Header)
	}
	if strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return readEvents(response.Body, x.OnMessage)
	}
	return readWhole(response, x.OnMessage)
}

// readEvents reads the front's server-sent events, each of which has one data line.
func readEvents(body io.Reader, deliver func(json.RawMessage)) error {
	lines := bufio.NewScanner(body)
	lines.Buffer(nil, maxMessageBytes)
	for lines.Scan() {
		if data, ok := bytes.CutPrefix(lines.Bytes(), []byte("data:")); ok && json.Valid(data) {
			deliver(bytes.Clone(bytes.TrimSpace(data)))
		}
	}
	if err := lines.Err(); err != nil {
		return fmt.Errorf("%w (%w)", ErrBroken, err)
	}
	return nil
}

var errUnauthorized = errors.New("check WAYGATE_TOKEN")

func readWhole(response *http.Response, deliver func(json.RawMessage)) error {
	body, err := io.ReadAll(io.LimitReader(response.Body, maxMessageBytes))
	if err != nil {
		return fmt.Errorf("%w (%w)", ErrBroken, err)
	}
	body = bytes.TrimSpace(body)
	if len(body) == 0 && response.StatusCode < http.StatusMultipleChoices {
		return nil
	}
	var message struct {
		JSONRPC string
		Error   json.RawMessage
	}
	if json.Unmarshal(body, &message) == nil && message.JSONRPC != "" {
		deliver(body)
		return nil
	}
	var refusal proto.Error
	if json.Unmarshal(message.Error, &refusal) != nil || refusal.Message == "" {
		return fmt.Errorf("%s answered %s, which is not MCP (%.200q); check WAYGATE_URL", response.Request.URL.Redacted(), response.Status, body)
	}
	if response.StatusCode == http.StatusUnauthorized {
		return fmt.Errorf("%w: %w", errUnauthorized, &refusal)
	}
	return &refusal
}

// Ping shows the front that a client is still here. It starts nothing.
func (c *Client) Ping(ctx context.Context) error {
	return c.Do(ctx, Exchange{Method: http.MethodHead, Passive: true})
}

// Connect finds or starts the front now, so that a failure is seen before the first request.
func (c *Client) Connect(ctx context.Context) error {
	_, err := c.find(ctx, front{}, true)
	return err
}
