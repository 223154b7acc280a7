package hub

import (
	"github.com/nats-io/nats-server/v2/server"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/datadir"
)

func describe(name, help string, labels ...string) *prometheus.Desc {
	return prometheus.NewDesc("waygate_hub_"+name, help, labels, nil)
}

var (
	connections   = describe("connections", "Open NATS connections, the hub's own included.")
	subscriptions = describe("subscriptions", "NATS subscriptions.")
	messages      = describe("messages_total", "NATS messages, by direction: in or out.", "direction")
	messageBytes  = describe("message_bytes_total", "Bytes in NATS messages, by direction: in or out.", "direction")
	slowConsumers = describe("slow_consumers_total", "Times that a connection read too slowly to keep up.")

	storageUsed     = describe("storage_used_bytes", "Bytes in all stores together.")
	storageReserved = describe("storage_reserved_bytes", "The limits of all stores together. A new store must fit in the rest.")
	storageLimit    = describe("storage_limit_bytes", "WAYGATE_STORAGE_GB, in bytes.")
	storeUsed       = describe("store_used_bytes", "Bytes in one stream or bucket.", "store", "when_full")
	storeLimit      = describe("store_limit_bytes", "The size at which a store drops its oldest data, or refuses more.", "store", "when_full")
	diskFree        = describe("disk_free_bytes", "Space that the hub may still use on the data folder's disk.")
)

// Metrics returns a collector of the hub's traffic and storage, as they are at each scrape.
func (h *Hub) Metrics() prometheus.Collector { return prometheus.CollectorFunc(h.collect) }

func (h *Hub) collect(ch chan<- prometheus.Metric) {
	h.collectTraffic(ch)
	h.collectStorage(ch)
	if free, err := datadir.FreeBytes(h.dataDir); err != nil {
		ch <- prometheus.NewInvalidMetric(diskFree, err)
	} else {
		ch <- gauge(diskFree, free)
	}
}

func (h *Hub) collectTraffic(ch chan<- prometheus.Metric) {
	stats, err := h.server.Varz(nil)
	if err != nil {
		ch <- prometheus.NewInvalidMetric(connections, err)
		return
	}
	ch <- gauge(connections, stats.Connections)
	ch <- gauge(subscriptions, stats.Subscriptions)
	ch <- counter(messages, stats.InMsgs, "in")
	ch <- counter(messages, stats.OutMsgs, "out")
	ch <- counter(messageBytes, stats.InBytes, "in")
	ch <- counter(messageBytes, stats.OutBytes, "out")
	ch <- counter(slowConsumers, stats.SlowConsumers)
}

func (h *Hub) collectStorage(ch chan<- prometheus.Metric) {
	stats, err := h.server.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Config: true})
	if err != nil {
		ch <- prometheus.NewInvalidMetric(storageUsed, err)
		return
	}
	if stats.Disabled {
		return // The server disables JetStream when the disk is full, and reporting zeros would hide that.
	}
	ch <- gauge(storageUsed, stats.Store)
	ch <- gauge(storageReserved, stats.ReservedStore)
	ch <- gauge(storageLimit, stats.Config.MaxStore)
	for _, account := range stats.AccountDetails {
		for _, stream := range account.Streams {
			whenFull := "refuses"
			if stream.Config.Discard == server.DiscardOld {
				whenFull = "drops_oldest"
			}
			ch <- gauge(storeUsed, stream.State.Bytes, stream.Name, whenFull)
			ch <- gauge(storeLimit, stream.Config.MaxBytes, stream.Name, whenFull)
		}
	}
}

func gauge[N int | int64 | uint32 | uint64](desc *prometheus.Desc, value N, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.GaugeValue, float64(value), labels...)
}

func counter(desc *prometheus.Desc, value int64, labels ...string) prometheus.Metric {
	return prometheus.MustNewConstMetric(desc, prometheus.CounterValue, float64(value), labels...)
}
