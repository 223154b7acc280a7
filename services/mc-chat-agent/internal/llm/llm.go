// Package llm asks a language model for its next turn, through Anthropic's Messages API
// or one of OpenAI's two APIs. A conversation has one form here, whichever API is used.
package llm

import (
	"context"
	"encoding/json"
	"errors"
	"math"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/services/mc-chat-agent/internal/setup"
)

const (
	// Prose takes about four bytes a token, and dense JSON or CJK about two.
	usualBytesPerToken, leastBytesPerToken = 3, 2
	// toolPreamble is room for the instructions that the API adds about tools.
	toolPreamble = 600
	// cacheDiscount is how much less a token costs when it is read from the cache.
	cacheDiscount = 10
)

// Client asks one model.
type Client struct {
	setup *setup.Setup
	api   api
}

// api is the wire format of one API.
type api interface {
	defaultBaseURL() string
	authorize(header http.Header, key string)
	// path is where a request from encode is posted, and decode reads the reply to it.
	path() string
	encode(*setup.Setup, Request) ([]byte, error)
	decode(body []byte) (Reply, error)
	// adapt changes how later requests are encoded, if a refusal's message asks for that. It
	// reports whether the request should be sent again.
	adapt(refusal string) bool
	// modelPath is where to ask about a model, and hasModel reads the reply to that.
	modelPath(model string) string
	hasModel(body []byte, model string) bool
}

// New returns a client that uses the settings' key and no other credential.
func New(s *setup.Setup) *Client {
	switch s.API {
	case setup.Responses:
		return &Client{s, &responsesAPI{}}
	case setup.ChatCompletions:
		return &Client{s, &chatAPI{}}
	}
	return &Client{s, messagesAPI{}}
}

// Tool is a tool as the model sees it.
type Tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"input_schema"`
}

// Request is a conversation for the model to continue. Its last message is not the model's.
type Request struct {
	Tools []Tool
	// Instructions, Memory and Asker make up the system prompt. They go from the
	// most widely shared to the least, so that players share cached prefixes.
	Instructions, Memory, Asker string
	Messages                    []Message
}

// system returns the whole system prompt as one text.
func (r Request) system() string {
	return strings.TrimSpace(r.Instructions+"\n\n"+r.Memory) + "\n\n" + r.Asker
}

// Ending says why the model stopped.
type Ending int

// The endings.
const (
	// Complete is a whole turn, which may call tools.
	Complete Ending = iota
	// CutOff is a turn that may end anywhere, even inside a tool's arguments.
	CutOff
	Refused
)

// Reply is the model's turn.
type Reply struct {
	Message
	Ending     Ending
	StopReason string
	Usage      Usage
}

// Usage is the tokens of one request.
type Usage struct {
	Input      int64 `json:"input_tokens"`
	Output     int64 `json:"output_tokens"`
	CacheRead  int64 `json:"cache_read_input_tokens"`
	CacheWrite int64 `json:"cache_creation_input_tokens"`
}

// Charge is what the request counts against the budget.
func (u Usage) Charge() int64 { return u.Input + u.Output + u.CacheWrite + u.CacheRead/cacheDiscount }

// A Call is a request that can be measured and then sent, and is encoded once for both.
type Call struct {
	*Client
	request Request
	body    func() ([]byte, error)
}

// Prepare returns the Call for a request. It sends nothing.
func (c *Client) Prepare(request Request) Call {
	return Call{c, request, sync.OnceValues(func() ([]byte, error) { return c.api.encode(c.setup, request) })}
}

func (c Call) size() int {
	body, _ := c.body() // Send reports a failure.
	return len(body)
}

// Estimate returns a generous guess at the request's Charge.
func (c Call) Estimate() int64 {
	return int64(c.size())/leastBytesPerToken + toolPreamble + c.setup.MaxTokens
}

// Room returns how many bytes can be added to the request before it leaves the model too little
// of its context for a short reply. It is negative for a request that is already too long.
func (c Call) Room() int {
	const replyTokens = 400
	if c.setup.ContextTokens == 0 {
		return math.MaxInt32
	}
	return (c.setup.ContextTokens-replyTokens)*usualBytesPerToken - c.size()
}

// Send asks for the model's next turn. It retries twice after a failure that may pass.
func (c Call) Send(ctx context.Context) (reply Reply, err error) {
	if c.Room() < 0 {
		return Reply{}, errContextFull
	}
	ctx, cancel := context.WithTimeout(ctx, c.setup.Timeout)
	defer cancel()
	err = retry.Policy{First: 500 * time.Millisecond, Longest: time.Second, Attempts: 3}.Do(ctx, func() error {
		reply, err = c.sendOnce(ctx)
		c = c.Prepare(c.request) // A retry encodes anew, because this or another call may have adapted the API.
		refusal, refused := errors.AsType[*apiError](err)
		switch {
		case refused && refusal.status == http.StatusBadRequest && c.api.adapt(refusal.Detail.Message):
			return retry.After(err, 0)
		case refused:
			return refusal.forRetry()
		case errors.Is(err, errNotTheAPI):
			return retry.Permanent(err)
		}
		return err
	})
	return reply, err
}

func (c Call) sendOnce(ctx context.Context) (Reply, error) {
	sent, err := c.body()
	if err != nil {
		return Reply{}, err
	}
	received, err := c.fetch(ctx, http.MethodPost, c.api.path(), sent)
	if err != nil {
		return Reply{}, err
	}
	reply, err := c.api.decode(received)
	used := reply.Usage
	reply.Usage = Usage{max(used.Input, 0), max(used.Output, 0), max(used.CacheRead, 0), max(used.CacheWrite, 0)}
	if err == nil && reply.Usage == (Usage{}) {
		// The usage is estimated if the server reports none, so that the budget still applies.
		reply.Usage = Usage{Input: int64(len(sent) / usualBytesPerToken), Output: int64(len(received) / usualBytesPerToken)}
	}
	return reply, err
}

// Check asks the API whether it has the model, which costs nothing.
func (c *Client) Check(ctx context.Context) error {
	body, err := c.fetch(ctx, http.MethodGet, c.api.modelPath(c.setup.Model), nil)
	if err == nil && !c.api.hasModel(body, c.setup.Model) {
		return &apiError{status: http.StatusNotFound, Detail: errorDetail{Message: "its list of models does not have " + c.setup.Model}}
	}
	return err
}
