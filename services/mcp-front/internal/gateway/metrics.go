package gateway

import (
	"sync"
	"time"

	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
)

// metrics counts tool calls, and reports the catalog as it is at each scrape.
type metrics struct {
	catalog  *rpc.Catalog
	calls    *prometheus.CounterVec
	duration *prometheus.HistogramVec
	// scraping stops a scrape from recreating the series that forget removes.
	scraping sync.Mutex
}

func newMetrics(registry prometheus.Registerer, catalog *rpc.Catalog) *metrics {
	m := &metrics{
		catalog: catalog,
		calls: prometheus.NewCounterVec(prometheus.CounterOpts{
			Name: "waygate_front_calls_total", Help: "Tool calls from MCP clients, by outcome: ok or an error code.",
		}, []string{"game", "tool", "outcome"}),
		duration: prometheus.NewHistogramVec(prometheus.HistogramOpts{
			Name: "waygate_front_call_duration_seconds", Help: "Time that a tool call took, as its client saw it.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 9),
		}, []string{"game", "tool"}),
	}
	registry.MustRegister(m)
	return m
}

// startAtZero makes the series of a spoke's tools before their first call. Prometheus
// sees no increase in a series that begins at 1, and here one call may be all for a day.
// It runs at each scrape, so a front that nobody scrapes does not keep a thousand zeros.
func (m *metrics) startAtZero(spoke rpc.Spoke) {
	for _, tool := range spoke.Manifest.Tools {
		m.duration.WithLabelValues(spoke.Game, tool.Name)
		m.calls.WithLabelValues(spoke.Game, tool.Name, wire.OutcomeOK)
		for _, code := range errorCodes {
			m.calls.WithLabelValues(spoke.Game, tool.Name, string(code))
		}
	}
}

// forget removes a game's series.
func (m *metrics) forget(game string) {
	m.scraping.Lock()
	defer m.scraping.Unlock()
	m.calls.DeletePartialMatch(prometheus.Labels{"game": game})
	m.duration.DeletePartialMatch(prometheus.Labels{"game": game})
}

var errorCodes = []proto.Code{
	proto.InvalidArguments, proto.NotFound, proto.Forbidden, proto.ApprovalRequired, proto.NotConfigured, proto.Unavailable, proto.Busy, proto.Conflict,
	proto.TooLarge, proto.DeadlineExceeded, proto.Canceled, proto.OutcomeUnknown, proto.Failed, proto.Internal,
}

func (m *metrics) observe(game, tool string, err error, took time.Duration) {
	m.calls.WithLabelValues(game, tool, wire.OutcomeOf(err)).Inc()
	m.duration.WithLabelValues(game, tool).Observe(took.Seconds())
}

var (
	spokeUp = prometheus.NewDesc("waygate_spoke_up", "1 while a spoke sends heartbeats.",
		[]string{"game", "game_instance", "service"}, nil)
	spokeState = prometheus.NewDesc("waygate_spoke_state", "Always 1; the label is the spoke's state.",
		[]string{"game", "game_instance", "service", "state"}, nil)
)

func (m *metrics) Describe(ch chan<- *prometheus.Desc) {
	m.calls.Describe(ch)
	m.duration.Describe(ch)
	ch <- spokeUp
	ch <- spokeState
}

func (m *metrics) Collect(ch chan<- prometheus.Metric) {
	m.scraping.Lock()
	defer m.scraping.Unlock()
	for _, spoke := range m.catalog.Spokes() {
		if spoke.Check() != nil {
			continue // The spoke's address is not valid as a label.
		}
		if spoke.State != wire.Rejected {
			m.startAtZero(spoke)
		}
		if spoke.State == wire.Offline && spoke.Manifest.Placeholder {
			continue // Its game was never set up, so being offline is no fault.
		}
		up := 0.0
		if spoke.Online() {
			up = 1
		}
		ch <- prometheus.MustNewConstMetric(spokeUp, prometheus.GaugeValue, up, spoke.Game, spoke.Instance, spoke.Service)
		ch <- prometheus.MustNewConstMetric(spokeState, prometheus.GaugeValue, 1, spoke.Game, spoke.Instance, spoke.Service, string(spoke.State))
	}
	m.calls.Collect(ch)
	m.duration.Collect(ch)
}
