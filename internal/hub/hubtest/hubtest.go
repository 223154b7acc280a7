// Package hubtest runs a real hub for a test.
package hubtest

import (
	"context"
	"log/slog"
	"strings"
	"sync"
	"syscall"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/testenv"
	"github.com/waygate/waygate/internal/wire"
)

// Hub is a hub on a free loopback port, with a data folder of its own. All that
// it starts is stopped when the test ends.
type Hub struct {
	tb       testing.TB
	Settings config.Settings
	Logger   *slog.Logger

	running *hub.Hub
	// front returns the connection that the catalog and every Client share. It has the front's permissions.
	front   func() *nats.Conn
	catalog func() *rpc.Catalog
}

// Start starts a hub.
func Start(tb testing.TB) *Hub {
	tb.Helper()
	h := &Hub{
		tb:       tb,
		Settings: config.Settings{"WAYGATE_DATA": testenv.TempDir(tb), "WAYGATE_HUB_ADDR": "127.0.0.1:0"},
		Logger:   newLogger(tb),
	}
	h.front = sync.OnceValue(func() *nats.Conn { return h.Connect(bus.Identity{Service: wire.FrontService}) })
	h.catalog = sync.OnceValue(h.startCatalog)
	h.Resume()
	h.Settings["WAYGATE_HUB_ADDR"] = h.running.Addr().String()
	tb.Cleanup(h.Stop)
	return h
}

// Stop stops the hub. Its clients keep trying to reconnect.
func (h *Hub) Stop() {
	if h.running != nil {
		h.running.Close()
		h.running = nil
	}
}

// Resume starts a stopped hub again, on the same port and data.
func (h *Hub) Resume() {
	h.tb.Helper()
	var err error
	// The start is retried, because another test may have taken the port in the meantime.
	testenv.Eventually(h.tb, "the hub's port is free", func() bool {
		h.running, err = hub.Start(h.Settings, h.Logger)
		return err == nil || !strings.Contains(err.Error(), syscall.EADDRINUSE.Error())
	})
	if err != nil {
		h.tb.Fatal(err)
	}
}

// Join makes a hub user, and returns its NATS_URL. An empty instance is the default.
func (h *Hub) Join(id bus.Identity) string {
	h.tb.Helper()
	login, err := h.running.Join(context.Background(), admin.User{Service: id.Service, Instance: id.Instance, Owner: id.Owner})
	if err != nil {
		h.tb.Fatal(err)
	}
	return login.URL
}

// Connect connects as a new user, with that service's real permissions.
func (h *Hub) Connect(id bus.Identity) *nats.Conn {
	h.tb.Helper()
	return h.Dial(h.Join(id))
}

// Operator connects as the waygate command does.
func (h *Hub) Operator() *nats.Conn {
	h.tb.Helper()
	url, err := hub.OperatorURL(h.Settings.DataDir())
	if err != nil {
		h.tb.Fatal(err)
	}
	return h.Dial(url)
}

// Dial connects to a URL.
func (h *Hub) Dial(url string) *nats.Conn {
	h.tb.Helper()
	conn, err := bus.Dial(url, h.Logger, nats.Timeout(wire.DefaultTimeout))
	if err != nil {
		h.tb.Fatal(err)
	}
	h.tb.Cleanup(conn.Close)
	return conn
}

// Catalog returns a running catalog that calls spokes as the front does.
func (h *Hub) Catalog() *rpc.Catalog { return h.catalog() }

func (h *Hub) startCatalog() *rpc.Catalog {
	catalog := rpc.NewCatalog(h.front(), h.Logger)
	Go(h.tb, catalog.Run)
	testenv.Receive(h.tb, "the catalog", catalog.Loaded())
	return catalog
}

// Go calls run in the background. stop ends its context and waits for it, as
// the end of the test does too. An error from run fails the test.
func Go(tb testing.TB, run func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() {
		if err := run(ctx); err != nil {
			tb.Errorf("in the background: %v", err)
		}
	})
	stop = func() {
		cancel()
		running.Wait()
	}
	tb.Cleanup(stop)
	return stop
}
