package spoke

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/wire"
)

// metrics holds a spoke's Prometheus metrics.
type metrics struct {
	// all collects the others, so that they can be registered and removed together.
	all      *prometheus.Registry
	calls    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	inFlight prometheus.Gauge
	events   *prometheus.CounterVec
}

func newMetrics(addr wire.Address) *metrics {
	// The label is "game_instance", because Prometheus uses "instance" for the address that it scrapes.
	labels := prometheus.Labels{"game": addr.Game, "game_instance": addr.Instance, "service": addr.Service}
	m := &metrics{
		all: prometheus.NewRegistry(),
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "waygate_spoke_calls_total", Help: "Calls answered, by outcome: ok or an error code.", ConstLabels: labels,
		}, []string{"tool", "outcome"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "waygate_spoke_call_duration_seconds", Help: "Time from taking a call to answering it.", ConstLabels: labels,
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"tool"}),
		inFlight: prometheus.NewGauge(prometheus.GaugeOpts{
			Name: "waygate_spoke_calls_in_flight", Help: "Calls running or waiting.", ConstLabels: labels,
		}),
		events: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "waygate_spoke_events_total", Help: "Events, by outcome: stored or dropped.", ConstLabels: labels,
		}, []string{"outcome"}),
	}
	for _, metric := range []prometheus.Collector{m.calls, m.duration, m.inFlight, m.events} {
		_ = m.all.Register(metric) // It fails only for an address that is not valid, which Run reports.
	}
	return m
}

func (m *metrics) count(e *endpoint, err error) {
	m.calls.WithLabelValues(label(e), wire.OutcomeOf(err)).Inc()
}

func (m *metrics) observe(e *endpoint, err error, took time.Duration) {
	m.count(e, err)
	m.duration.WithLabelValues(label(e)).Observe(took.Seconds())
}

// label returns an endpoint's "tool" label. A resource gets a prefix, since a tool may have the same name.
func label(e *endpoint) string {
	if e.family == wire.Reads {
		return "resource:" + e.name
	}
	return e.name
}
