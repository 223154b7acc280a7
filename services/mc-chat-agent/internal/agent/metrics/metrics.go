// Package metrics defines what the chat agent tells Prometheus. No label holds
// text from a player or a model.
package metrics

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// Outcome is how a question ended.
type Outcome string

// The outcomes.
const (
	Answered    Outcome = "answered"
	Refused     Outcome = "refused"
	Failed      Outcome = "failed"
	Expired     Outcome = "expired"
	Interrupted Outcome = "interrupted"
)

// Reason is why a question, or for Role a tool call, was refused.
type Reason string

// The reasons.
const (
	RateLimit Reason = "rate_limit"
	Budget    Reason = "budget"
	Share     Reason = "share"
	Busy      Reason = "busy"
	Model     Reason = "model"
	Role      Reason = "role"
)

// Metrics holds the agent's metrics. It is one collector, so that it can be registered and removed
// as a whole.
type Metrics struct {
	prometheus.Collector

	Duration   prometheus.Histogram
	BudgetUsed prometheus.Gauge

	questions, refusals, tokens, toolCalls *prometheus.CounterVec
}

// New returns an instance's metrics. Known series start at zero, so that Prometheus's rate() sees
// their first increment.
func New(instance string, dailyTokens int64) *Metrics {
	all := prometheus.NewRegistry()
	add := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"game_instance": instance}, all))
	counter := func(name, help string, variable ...string) *prometheus.CounterVec {
		return add.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, variable)
	}
	gauge := func(name, help string) prometheus.Gauge {
		return add.NewGauge(prometheus.GaugeOpts{Name: name, Help: help})
	}
	m := &Metrics{
		Collector:  all,
		questions:  counter("waygate_chat_questions_total", "Questions, by outcome: answered, refused, failed, expired or interrupted.", "outcome"),
		refusals:   counter("waygate_chat_refusals_total", "Refusals, by reason: rate_limit, budget, share, busy, model, or role for a tool call.", "reason"),
		tokens:     counter("waygate_chat_tokens_total", "Tokens, by kind: input, output, cache_read or cache_write.", "kind"),
		toolCalls:  counter("waygate_chat_tool_calls_total", "The model's tool calls, by outcome: ok or an error code.", "tool", "outcome"),
		BudgetUsed: gauge("waygate_chat_budget_used_tokens", "Tokens counted against today's budget."),
		Duration: add.NewHistogram(prometheus.HistogramOpts{
			Name: "waygate_chat_answer_duration_seconds", Help: "Time from receiving a question to having sent its answer.",
			Buckets: prometheus.ExponentialBuckets(0.25, 2, 11),
		}),
	}
	gauge("waygate_chat_budget_limit_tokens", "The daily budget, or 0 if there is none.").Set(float64(dailyTokens))
	for _, outcome := range []Outcome{Answered, Refused, Failed, Expired, Interrupted} {
		m.questions.WithLabelValues(string(outcome))
	}
	for _, reason := range []Reason{RateLimit, Budget, Share, Busy, Model, Role} {
		m.refusals.WithLabelValues(string(reason))
	}
	m.Tokens(0, 0, 0, 0)

	return m
}

// Question counts a question that has ended.
func (m *Metrics) Question(outcome Outcome) { m.questions.WithLabelValues(string(outcome)).Inc() }

// Refusal counts a refusal.
func (m *Metrics) Refusal(reason Reason) { m.refusals.WithLabelValues(string(reason)).Inc() }

// ToolCall counts a call of a tool that the catalog lists, or of "unknown".
func (m *Metrics) ToolCall(tool, outcome string) { m.toolCalls.WithLabelValues(tool, outcome).Inc() }

// Tokens counts one request's use.
func (m *Metrics) Tokens(input, output, cacheRead, cacheWrite int64) {
	m.tokens.WithLabelValues("input").Add(float64(input))
	m.tokens.WithLabelValues("output").Add(float64(output))
	m.tokens.WithLabelValues("cache_read").Add(float64(cacheRead))
	m.tokens.WithLabelValues("cache_write").Add(float64(cacheWrite))
}
