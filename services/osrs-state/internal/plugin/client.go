package plugin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// ErrNotRunning means that nothing listens at the plugin's address: the game is
// closed, or the plugin is disabled.
var ErrNotRunning = errors.New("nothing answers")

const (
	maxAnswer     = 4 << 20
	dialTimeout   = 3 * time.Second
	healthTimeout = 3 * time.Second
	readTimeout   = 12 * time.Second // The plugin itself gives up after ten seconds.
)

// Client reads from the plugin. Its errors never quote an answer, which could
// hold the login form's text.
type Client struct {
	addr string
	host string
	http *http.Client
}

// NewClient returns a client for the plugin, or for a forwarder in front of it.
func NewClient(host string, port uint16) *Client {
	portText := strconv.Itoa(int(port))
	dialer := net.Dialer{Timeout: dialTimeout}
	dial := func(ctx context.Context, network, addr string) (net.Conn, error) {
		conn, err := dialer.DialContext(ctx, network, addr)
		if err != nil {
			return nil, ErrNotRunning
		}
		return conn, nil
	}
	return &Client{
		addr: net.JoinHostPort(host, portText),
		host: net.JoinHostPort("127.0.0.1", portText), // The plugin refuses any other Host header.
		http: &http.Client{
			Transport:     &http.Transport{DialContext: dial, MaxIdleConnsPerHost: 4, IdleConnTimeout: 20 * time.Second},
			CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
		},
	}
}

// Addr returns the address that the client dials.
func (c *Client) Addr() string { return c.addr }

// Close releases idle connections.
func (c *Client) Close() { c.http.CloseIdleConnections() }

// Health reads /health, which answers even while the game is frozen.
func (c *Client) Health(ctx context.Context) (Health, error) {
	ctx, cancel := context.WithTimeout(ctx, healthTimeout)
	defer cancel()
	body, err := c.Get(ctx, "/health")
	if err != nil {
		return Health{}, err
	}
	health, _, err := Tolerant[Health](body)
	return health, err
}

// Get reads a REST route.
func (c *Client) Get(ctx context.Context, route string) ([]byte, error) {
	return c.do(ctx, http.MethodGet, route, nil)
}

// Read reads one part alone.
func (c *Client) Read(ctx context.Context, part Part) ([]byte, error) {
	if part == PartFarming {
		// Farming is read through the tool, because the REST route leaves out a harvested patch.
		return c.Call(ctx, "farming_state", `{"includeBare":true}`)
	}
	return c.Get(ctx, Routes[part])
}

// Call calls one of the plugin's tools, all of which only read.
func (c *Client) Call(ctx context.Context, tool, arguments string) ([]byte, error) {
	var result struct {
		Content jsontext.Value `json:"structuredContent"`
		IsError bool           `json:"isError"`
	}
	params := fmt.Sprintf(`{"name":%q,"arguments":%s}`, tool, arguments)
	if err := c.rpc(ctx, "tools/call", params, &result); err != nil {
		return nil, err
	}
	if result.IsError || result.Content == nil {
		return nil, errors.New("the plugin could not read the game")
	}
	return result.Content, nil
}

// Tool is one of the plugin's tools, as it describes itself.
type Tool struct {
	Name         string         `json:"name"`
	OutputSchema jsontext.Value `json:"outputSchema,omitzero"`
}

// Tools lists the plugin's tools.
func (c *Client) Tools(ctx context.Context) ([]Tool, error) {
	var result struct {
		Tools []Tool `json:"tools"`
	}
	err := c.rpc(ctx, "tools/list", "{}", &result)
	return result.Tools, err
}

func (c *Client) rpc(ctx context.Context, method, params string, result any) error {
	request := fmt.Appendf(nil, `{"jsonrpc":"2.0","id":1,"method":%q,"params":%s}`, method, params)
	body, err := c.do(ctx, http.MethodPost, "/mcp", request)
	if err != nil {
		return err
	}
	members, err := Members(body)
	if err != nil || json.Unmarshal(members["result"], result) != nil {
		return fmt.Errorf("the plugin gave no result for %s", method)
	}
	return nil
}

func (c *Client) do(ctx context.Context, method, route string, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, readTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, method, "http://"+c.addr+route, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	request.Host = c.host
	if body != nil {
		request.Header.Set("Content-Type", "application/json")
	}
	response, err := c.http.Do(request)
	if err != nil {
		return nil, transportError(err)
	}
	defer response.Body.Close()

	answer, err := io.ReadAll(io.LimitReader(response.Body, maxAnswer+1))
	switch {
	case err != nil:
		return nil, transportError(err)
	case response.StatusCode != http.StatusOK:
		return nil, fmt.Errorf("the plugin answered HTTP %d", response.StatusCode)
	case len(answer) > maxAnswer:
		return nil, fmt.Errorf("the answer is larger than %d MiB", maxAnswer>>20)
	}
	return answer, nil
}

func transportError(err error) error {
	switch {
	case errors.Is(err, ErrNotRunning):
		return ErrNotRunning
	case errors.Is(err, context.DeadlineExceeded):
		return errors.New("the plugin did not answer in time")
	default:
		return errors.New("the connection broke, or the answer was not HTTP")
	}
}
