package status

import (
	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"

	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/mc-rcon/internal/console/game"
	"github.com/waygate/waygate/services/mc-rcon/internal/gamelog"
)

// metrics are the Prometheus metrics of one server.
type metrics struct {
	prometheus.Collector // It collects all of the metrics below.

	usable *prometheus.GaugeVec
	// These have no variable labels. They are vectors so that they can be absent while the number is
	// unknown.
	online, maxPlayers, paused *prometheus.GaugeVec
	tps, targetTPS, tickTime   *prometheus.GaugeVec
	latency                    prometheus.Histogram
	// events has a counter for some kinds of event.
	events map[string]prometheus.Counter
}

func newMetrics(addr wire.Address) *metrics {
	all := prometheus.NewRegistry()
	add := promauto.With(prometheus.WrapRegistererWith(prometheus.Labels{"game_instance": addr.Instance}, all))
	gauge := func(name, help string, variable ...string) *prometheus.GaugeVec {
		return add.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, variable)
	}
	counter := func(name, help string) prometheus.Counter {
		return add.NewCounter(prometheus.CounterOpts{Name: name, Help: help})
	}
	return &metrics{
		Collector:  all,
		usable:     gauge("waygate_mc_usable", "1 if the part (rcon, log or world) works. Absent if it is not set up.", "part"),
		online:     gauge("waygate_mc_players_online", "Players online."),
		maxPlayers: gauge("waygate_mc_players_max", "Players that the server has room for."),
		paused:     gauge("waygate_mc_paused", "1 while the server is paused for lack of players."),
		tps:        gauge("waygate_mc_tps", "Ticks per second. Absent while the server is stopped or paused."),
		targetTPS:  gauge("waygate_mc_tps_target", "Ticks per second that the server aims for."),
		tickTime:   gauge("waygate_mc_tick_seconds", "Average time that a tick takes. Absent if the server does not tell."),
		events: map[string]prometheus.Counter{
			gamelog.EventDeath: counter("waygate_mc_deaths_total", "Deaths of players."),
			gamelog.EventCrash: counter("waygate_mc_crashes_total", "Crashes of the server."),
		},
		latency: add.NewHistogram(prometheus.HistogramOpts{
			Name: "waygate_mc_rcon_latency_seconds", Help: "Time from sending a command to having its whole output.",
			Buckets: prometheus.ExponentialBuckets(0.001, 4, 8),
		}),
	}
}

func (m *metrics) record(status Status) {
	for _, part := range status.parts() {
		if part.Usable {
			m.usable.WithLabelValues(part.name).Set(1)
		} else if !part.Unset {
			m.usable.WithLabelValues(part.name).Set(0)
		}
	}
	paused := 0.0
	if status.Paused {
		paused = 1
	}
	m.paused.WithLabelValues().Set(paused)
	if status.Players == nil {
		m.online.Reset()
		m.maxPlayers.Reset()
		return
	}
	m.online.WithLabelValues().Set(float64(status.Players.Online))
	m.maxPlayers.WithLabelValues().Set(float64(status.Players.Max))
}

// recordTicks records a measurement of the server's speed. ticks is nil if there is none.
func (m *metrics) recordTicks(ticks *game.Ticks) {
	if ticks == nil || ticks.MSPT == 0 {
		m.tickTime.Reset()
	} else {
		m.tickTime.WithLabelValues().Set(ticks.MSPT / 1000)
	}
	if ticks == nil {
		m.tps.Reset()
		m.targetTPS.Reset()
		return
	}
	m.tps.WithLabelValues().Set(ticks.TPS)
	m.targetTPS.WithLabelValues().Set(ticks.TargetTPS)
}

// CountEvent counts an event that has been published, if its kind has a metric.
func (m *metrics) CountEvent(kind string) {
	if count := m.events[kind]; count != nil {
		count.Inc()
	}
}
