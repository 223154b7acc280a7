// Package telemetry gives every Waygate process the same logs, metrics and
// health routes.
package telemetry

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net"
	"net/http"
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/collectors"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/version"
)

// NewLogger returns a logger as WAYGATE_LOG_LEVEL and WAYGATE_LOG_FORMAT describe it.
func NewLogger(settings config.Settings, out io.Writer) (*slog.Logger, error) {
	var level slog.Level
	if name := settings["WAYGATE_LOG_LEVEL"]; name != "" && level.UnmarshalText([]byte(name)) != nil {
		return nil, config.Invalid("WAYGATE_LOG_LEVEL", name, "use debug, info, warn or error")
	}
	options := &slog.HandlerOptions{Level: level}
	switch format := settings["WAYGATE_LOG_FORMAT"]; format {
	case "", "text":
		return slog.New(slog.NewTextHandler(out, options)), nil
	case "json":
		return slog.New(slog.NewJSONHandler(out, options)), nil
	default:
		return nil, config.Invalid("WAYGATE_LOG_FORMAT", format, "use text or json")
	}
}

// NewRegistry returns a Prometheus registry that has the standard metrics of the process.
func NewRegistry() *prometheus.Registry {
	build := prometheus.NewGauge(prometheus.GaugeOpts{
		Name: "waygate_build_info", Help: "Always 1; the label is the version.",
		ConstLabels: prometheus.Labels{"version": version.String()},
	})
	build.Set(1)
	registry := prometheus.NewRegistry()
	registry.MustRegister(build, collectors.NewGoCollector(), collectors.NewProcessCollector(collectors.ProcessCollectorOpts{}))
	return registry
}

// Health adds /healthz and /readyz to mux. ready returns nil, or why the process is not ready.
func Health(mux *http.ServeMux, ready func() error) {
	mux.HandleFunc("GET /healthz", func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprintln(w, "ok")
	})
	mux.HandleFunc("GET /readyz", func(w http.ResponseWriter, _ *http.Request) {
		if err := ready(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		fmt.Fprintln(w, "ready")
	})
}

// Metrics serves a registry to Prometheus.
func Metrics(registry prometheus.Gatherer) http.Handler {
	return promhttp.HandlerFor(registry, promhttp.HandlerOpts{ErrorHandling: promhttp.ContinueOnError})
}

// Serve serves metrics and health at WAYGATE_METRICS_ADDR, if that is set,
// until ctx ends. It returns once it is listening.
func Serve(ctx context.Context, settings config.Settings, registry prometheus.Gatherer, connected func() bool) error {
	addr := settings["WAYGATE_METRICS_ADDR"]
	if addr == "" {
		return nil
	}
	listener, err := Listen("WAYGATE_METRICS_ADDR", addr)
	if err != nil {
		return err
	}
	mux := http.NewServeMux()
	mux.Handle("GET /metrics", Metrics(registry))
	Health(mux, func() error {
		if !connected() {
			return errors.New("not connected to the hub")
		}
		return nil
	})
	server := &http.Server{Handler: mux, ReadTimeout: 10 * time.Second, WriteTimeout: 30 * time.Second, IdleTimeout: 2 * time.Minute}
	context.AfterFunc(ctx, func() { _ = server.Close() })
	go func() { _ = server.Serve(listener) }() // Serve retries accept errors, so only Close ends it.
	return nil
}

// Listen opens the TCP address that a setting gives, and names that setting if it cannot.
func Listen(setting, addr string) (net.Listener, error) {
	_, port, err := net.SplitHostPort(addr)
	if _, portErr := net.LookupPort("tcp", port); err != nil || portErr != nil {
		return nil, config.Invalid(setting, addr, "use host:port, such as 127.0.0.1:8770")
	}
	listener, err := net.Listen("tcp", addr)
	if op, ok := errors.AsType[*net.OpError](err); ok {
		return nil, fmt.Errorf("cannot listen on %s (%w): stop the program that uses it, or set %s to another address", addr, op.Err, setting)
	}
	return listener, err
}
