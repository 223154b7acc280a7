package report

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/waygate/waygate/services/rsbot-runner/internal/avatar"
)

// Metrics is the runner's Prometheus collector. No label holds the name of an avatar, an owner or a model.
type Metrics struct {
	prometheus.Collector

	Capacity, SandboxMemory prometheus.Gauge

	avatars, up                   *prometheus.GaugeVec
	turns, tokens, cost, refusals *prometheus.CounterVec
	turnDuration                  prometheus.Histogram
	xp                            prometheus.Counter
}

func newMetrics() *Metrics {
	registry := prometheus.NewRegistry()
	registered := promauto.With(registry)
	counters := func(name, help string, labels ...string) *prometheus.CounterVec {
		return registered.NewCounterVec(prometheus.CounterOpts{Name: name, Help: help}, labels)
	}
	gauges := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return registered.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, labels)
	}
	m := &Metrics{
		Collector:     registry,
		avatars:       gauges("waygate_rsbot_avatars", "Avatars on this runner, by state.", "state"),
		up:            gauges("waygate_rsbot_up", "1 if the runner can use a part: database, sandbox or world.", "part"),
		Capacity:      gauges("waygate_rsbot_capacity", "How many avatars this runner has memory for.").WithLabelValues(),
		SandboxMemory: gauges("waygate_rsbot_sandbox_memory_bytes", "Memory in use in all sandboxes.").WithLabelValues(),
		turns:         counters("waygate_rsbot_turns_total", "Turns, by how they ended.", "engine", "outcome"),
		tokens:        counters("waygate_rsbot_tokens_total", "Tokens, by kind: input, output, cache_read or cache_write.", "provider", "kind"),
		cost:          counters("waygate_rsbot_cost_dollars_total", "What model requests cost.", "provider"),
		refusals:      counters("waygate_rsbot_refusals_total", "Requests of agents that were refused, by guard: bridge, egress or library.", "guard"),
		xp:            counters("waygate_rsbot_xp_total", "XP gained by all avatars.").WithLabelValues(),
		turnDuration: registered.NewHistogram(prometheus.HistogramOpts{
			Name: "waygate_rsbot_turn_duration_seconds", Help: "How long turns took.", Buckets: prometheus.ExponentialBuckets(2, 2, 11),
		}),
	}

	// Create the known series at zero, so that Prometheus's rate() sees their first increase.
	m.Avatars(nil)
	for _, provider := range avatar.Providers {
		m.Usage(provider, avatar.Usage{})
	}
	for _, guard := range []Guard{Bridge, Egress, Library} {
		m.refusals.WithLabelValues(string(guard))
	}
	for _, engine := range []avatar.Engine{avatar.OpenCode, avatar.ClaudeCode} {
		for _, outcome := range outcomes {
			m.turns.WithLabelValues(string(engine), outcome)
		}
	}
	return m
}

// Played is the outcome of a turn that finished, and acted in the game.
const Played = "played"

// outcomes are the ways in which a turn can end. The second line holds the kinds of avatar.Fault.
var outcomes = []string{
	Played, "wrapped_up", "idle", "too_long", "interrupted", "crashed", "hung", "over_limit", "runner_fault",
	"bad_key", "no_credit", "rate_limited", "plan_limit", "unknown_model", "lost_session", "rejected",
}

// Guard names a part of the runner that can refuse what an agent asks.
type Guard string

// These are the guards.
const (
	Bridge  Guard = "bridge"
	Egress  Guard = "egress"
	Library Guard = "library"
)

// Refused counts a refusal.
func (m *Metrics) Refused(guard Guard) { m.refusals.WithLabelValues(string(guard)).Inc() }

// Up says whether a part of the runner is usable.
func (m *Metrics) Up(part string, up bool) {
	value := 0.0
	if up {
		value = 1
	}
	m.up.WithLabelValues(part).Set(value)
}

// Avatars sets how many avatars are in each state.
func (m *Metrics) Avatars(counts map[avatar.State]int) {
	for _, state := range []avatar.State{avatar.Starting, avatar.Playing, avatar.Waiting, avatar.Stopping} {
		m.avatars.WithLabelValues(string(state)).Set(float64(counts[state]))
	}
}

// Usage counts a model request.
func (m *Metrics) Usage(provider avatar.Provider, used avatar.Usage) {
	for kind, tokens := range map[string]int64{"input": used.Input, "output": used.Output, "cache_read": used.CacheRead, "cache_write": used.CacheWrite} {
		m.tokens.WithLabelValues(string(provider), kind).Add(float64(max(tokens, 0)))
	}
	m.cost.WithLabelValues(string(provider)).Add(max(used.Cost.Dollars(), 0))
}
