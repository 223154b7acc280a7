package modelproxy

import (
	"encoding/json"
	"time"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// These constants are for estimating the usage that a provider did not report. The estimates err on
// the high side.
const (
	bytesPerToken = 3
	// tokensPerSecond estimates output from the time taken, since a model's thinking can be billed
	// without being shown.
	tokensPerSecond = 100
	// maxCount caps each reported token count, so that an absurd one cannot overflow a sum.
	maxCount = 10_000_000
)

// chunk is a whole answer or one streamed event, of any API. It has only the fields that are counted.
type chunk struct {
	Type     string
	Usage    usage
	Message  struct{ Usage usage }
	Response struct{ Usage usage }
	Delta    delta
	Choices  []struct{ Delta delta }
	// Error is how a stream of chat completions, whose events have no type, reports a failure.
	Error any
}

// delta is the output in a streamed event.
type delta struct {
	Text, Thinking, Content, Reasoning string
	PartialJSON                        string          `json:"partial_json"`
	ReasoningContent                   string          `json:"reasoning_content"`
	ToolCalls                          json.RawMessage `json:"tool_calls"`
}

// UnmarshalJSON also reads the Responses API's delta, which is only text.
func (d *delta) UnmarshalJSON(data []byte) error {
	type fields delta
	if json.Unmarshal(data, &d.Text) != nil {
		_ = json.Unmarshal(data, (*fields)(d)) // What is malformed stays zero, and must not stop the rest from being read.
	}
	return nil
}

func (d delta) size() int64 {
	return int64(len(d.Text) + len(d.Thinking) + len(d.Content) + len(d.Reasoning) + len(d.PartialJSON) + len(d.ReasoningContent) + len(d.ToolCalls))
}

// usage is a provider's count of tokens: first in Anthropic's fields, and then in OpenAI's.
type usage struct {
	Input         float64 `json:"input_tokens"`
	Output        float64 `json:"output_tokens"`
	CacheRead     float64 `json:"cache_read_input_tokens"`
	CacheWrite    float64 `json:"cache_creation_input_tokens"`
	CacheCreation struct {
		Hour float64 `json:"ephemeral_1h_input_tokens"`
	} `json:"cache_creation"`

	Prompt        float64      `json:"prompt_tokens"`
	Completion    float64      `json:"completion_tokens"`
	Total         float64      `json:"total_tokens"`
	PromptDetails cacheDetails `json:"prompt_tokens_details"`
	// InputDetails is the Responses API's, and describes Input.
	InputDetails cacheDetails `json:"input_tokens_details"`
}

// cacheDetails says how much of a prompt OpenAI read from its cache, and wrote to it. The prompt's size includes both.
type cacheDetails struct {
	Read    float64 `json:"cached_tokens"`
	Written float64 `json:"cache_write_tokens"`
}

// parseChunk decodes an answer or an event. A missing or malformed field stays zero, and
// meter.total estimates it later.
func parseChunk(data []byte) (c chunk) {
	_ = json.Unmarshal(data, &c)
	return c
}

// tokens is one request's usage, by price.
type tokens struct {
	input, output, cacheRead, cacheWrite int64
	// hourWrite is the part of cacheWrite that is kept for an hour.
	hourWrite int64
}

// prompt returns the size of the request, cached or not.
func (t tokens) prompt() int64 { return t.input + t.cacheRead + t.cacheWrite }

// meter counts the tokens of one request, from the provider's answer.
type meter struct {
	requestBytes, maxTokens int64
	started                 time.Time

	reported    tokens
	outputBytes int64
	// ended is true once the model has stopped, so that the output reported is all of it.
	ended bool
	// heard is true once any of the answer has come, and failed once an error has.
	heard, failed bool
}

// refused reports whether the provider sent an error and nothing else.
func (m *meter) refused() bool { return m.failed && m.outputBytes == 0 && m.reported == tokens{} }

func newMeter(r request) *meter {
	return &meter{requestBytes: int64(len(r.body)), maxTokens: r.maxTokens, started: time.Now()}
}

// whole takes in the usage and the size of an answer that was not streamed.
func (m *meter) whole(reported usage, bytes int) {
	m.report(reported)
	m.outputBytes, m.ended = int64(bytes), true
}

// event reads the data of one server-sent event, and reports whether it is an error.
func (m *meter) event(data []byte) (failed bool) {
	event := parseChunk(data)
	m.heard = true
	m.report(event.Response.Usage)
	switch event.Type {
	case "message_start":
		m.report(event.Message.Usage)
		m.reported.output = 0 // This event's output count is a token or two, and not the total.
	case "message_delta", "response.completed", "response.incomplete":
		m.ended = true
	}
	failed = event.Type == "error" || event.Type == "response.failed" || event.Error != nil
	m.report(event.Usage)
	m.outputBytes += event.Delta.size()
	for _, choice := range event.Choices {
		m.outputBytes += choice.Delta.size()
	}
	if string(data) == "[DONE]" {
		m.ended = true
	}
	m.failed = m.failed || failed
	return failed
}

// report takes in a usage object of any API. Counts are cumulative, and a later object may leave some out.
func (m *meter) report(u usage) {
	count := func(reported float64) int64 { return int64(min(max(reported, 0), maxCount)) }
	input, details := count(u.Input), u.InputDetails
	prompt := count(u.Prompt)
	if prompt > 0 {
		input, details = prompt, u.PromptDetails
	}
	read := min(count(details.Read), input)
	written := min(count(details.Written), input-read)
	r := &m.reported
	r.input = max(r.input, input-read-written)
	r.cacheRead = max(r.cacheRead, count(u.CacheRead), read)
	r.cacheWrite = max(r.cacheWrite, count(u.CacheWrite), written)
	r.hourWrite = min(max(r.hourWrite, count(u.CacheCreation.Hour)), r.cacheWrite)
	r.output = max(r.output, count(u.Output), count(u.Completion))
	if prompt > 0 {
		r.output = max(r.output, count(u.Total)-prompt) // Some servers count reasoning only in the total.
	}
}

// usage prices the request, and says how much of that is an estimate. ratesFor gives the prices for a size of prompt.
// A request that got no answer may never have reached the model, so its input is only noted, and not charged.
func (m *meter) usage(ratesFor func(promptTokens int64) avatar.Rates) avatar.Usage {
	total := m.total()
	rates := ratesFor(total.prompt())
	if !m.heard {
		return avatar.Usage{Unanswered: charge(rates, tokens{input: total.input}).Cost}
	}
	used := charge(rates, total)
	used.Estimated = used.Cost - charge(rates, m.reported).Cost
	return used
}

// total returns the reported tokens, with estimates for what was not reported. It is never zero.
func (m *meter) total() tokens {
	used := m.reported
	if used.prompt() == 0 {
		used.input = m.requestBytes/bytesPerToken + 1
	}
	if m.ended && used.output > 0 {
		return used
	}
	estimate := m.outputBytes/bytesPerToken + 1
	if !m.ended {
		estimate = max(estimate, int64(time.Since(m.started).Seconds()*tokensPerSecond))
	}
	if m.maxTokens > 0 {
		estimate = min(estimate, m.maxTokens)
	}
	used.output = max(used.output, min(estimate, maxCount))
	return used
}
