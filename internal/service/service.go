// Package service starts Waygate's own services, so that each runs the same way in its own process and
// inside `waygate up`.
package service

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/hubstore"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/retry"
	"github.com/waygate/waygate/internal/version"
	"github.com/waygate/waygate/pkg/spoke"
)

// Definition describes a service.
type Definition struct {
	// Name is the service's name in the hub's table of users.
	Name string
	// Game is the id by which WAYGATE_GAMES turns the service on. It is empty for one that always runs.
	Game string
	// Run serves until its context ends, and then returns nil.
	Run func(context.Context, Env) error
	// Doctor checks the service's settings and its game. It gets no connection.
	Doctor func(context.Context, Env) []Finding
}

// Env holds the settings, the hub connection and the other dependencies of a running service.
type Env struct {
	// Name is the service's name.
	Name     string
	Settings config.Settings
	// Conn reconnects for ever, and may not have connected yet.
	Conn *nats.Conn
	// Identity is that of the hub user that Conn logged in as. It is zero on a NATS server that is not Waygate's.
	Identity bus.Identity
	Logger   *slog.Logger
	Metrics  *prometheus.Registry
	Host     Host
	// Notice is what the front must tell every person and model first, such as that this is a demo.
	Notice string
}

// Env returns the Env to run the service with. conn is nil for Doctor.
func (d Definition) Env(settings config.Settings, conn *nats.Conn, logger *slog.Logger, metrics *prometheus.Registry) Env {
	env := Env{Name: d.Name, Settings: settings, Conn: conn, Logger: logger.With("service", d.Name), Metrics: metrics, Host: Standalone{}}
	if conn != nil {
		env.Identity = bus.IdentityOf(conn)
	}
	return env
}

// SpokeConfig returns the configuration of the service's spoke.
func (e Env) SpokeConfig(game, instance string) spoke.Config {
	return spoke.Config{
		Game: game, Instance: instance, Service: e.Name, Version: version.String(),
		Conn: e.Conn, Logger: e.Logger, Metrics: e.Metrics,
	}
}

// Spoke returns the service's spoke.
func (e Env) Spoke(game, instance string) *spoke.Spoke {
	return spoke.New(e.SpokeConfig(game, instance))
}

// Bucket opens the service's own bucket, waiting for the hub if need be.
func (e Env) Bucket(ctx context.Context, instance string) (jetstream.KeyValue, error) {
	return OpenBucket(ctx, e.Conn, bus.PrivateName(e.Name, instance), e.Logger)
}

// OpenBucket opens a bucket by name. It keeps trying until ctx ends, since the
// hub may be down or still starting.
func OpenBucket(ctx context.Context, conn *nats.Conn, name string, logger *slog.Logger) (jetstream.KeyValue, error) {
	js, _ := jetstream.New(conn) // New fails only on an invalid option.
	var bucket jetstream.KeyValue
	warned := false
	err := retry.Policy{First: 250 * time.Millisecond}.Do(ctx, func() (err error) {
		if !conn.IsConnected() {
			return nats.ErrDisconnected
		}
		attempt, cancel := context.WithTimeout(ctx, 2*time.Second)
		defer cancel()
		if bucket, err = js.KeyValue(attempt, name); err == nil {
			return nil
		}
		if errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
			return retry.Permanent(fmt.Errorf("the user in NATS_URL may not open the bucket %s; check that it was made for this service and instance", name))
		}
		if !warned && ctx.Err() == nil {
			logger.Warn("waiting for a bucket on the hub", "bucket", name, "error", err,
				"fix", "on a NATS server of your own, turn JetStream on and run `waygate provision`")
			warned = true
		}
		return err
	})
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err) // Callers recognise a normal stop by the context's error.
	}
	return hubstore.WithTimeouts(conn, bucket), nil
}
