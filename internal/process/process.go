// Package process starts and ends a Waygate program. It loads the settings, sets up
// logging, handles signals, connects to the hub and sets the exit status. It also remembers
// hub logins, and returns idle memory to the system.
package process

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"syscall"

	"github.com/nats-io/nats.go"
	"github.com/prometheus/client_golang/prometheus"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/telemetry"
)

// Process holds what every program needs, such as its settings and its logger.
type Process struct {
	Name     string
	Settings config.Settings
	Logger   *slog.Logger
	Metrics  *prometheus.Registry
}

// Load reads the settings of the program called name, and makes its logger.
func Load(name string) (*Process, error) {
	settings, err := config.Load()
	if err != nil {
		return nil, err
	}
	logger, err := telemetry.NewLogger(settings, os.Stderr)
	if err != nil {
		return nil, err
	}
	return &Process{Name: name, Settings: settings, Logger: logger, Metrics: telemetry.NewRegistry()}, nil
}

// WarnOfNearMisses logs each variable that looks like a misspelt setting.
func (p *Process) WarnOfNearMisses() {
	for _, stray := range p.Settings.NearMisses() {
		p.Logger.Warn(stray.Name+" is not a setting, and is ignored; did you mean "+stray.Nearest+"?", "in", stray.Source)
	}
}

// Main loads the Process, calls run with it, and exits.
func Main(name string, run func(context.Context, *Process) error) {
	Exit(name, func(ctx context.Context) error {
		p, err := Load(name)
		if err != nil {
			return err
		}
		return run(ctx, p)
	})
}

// Exit calls run, reports its error, and exits. The first SIGINT or SIGTERM
// ends run's context, and the second ends the process.
func Exit(name string, run func(context.Context) error) {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	context.AfterFunc(ctx, stop)
	go releaseIdleMemory(ctx)
	if err := run(ctx); err != nil {
		fmt.Fprintf(os.Stderr, "%s: %v\n", name, err)
		os.Exit(1)
	}
	os.Exit(0)
}

// Connect connects to NATS_URL or with the remembered login, and serves metrics
// and health until ctx ends. The hub need not be up yet.
func (p *Process) Connect(ctx context.Context) (*nats.Conn, error) {
	p.WarnOfNearMisses()
	if err := p.Recall(""); err != nil {
		return nil, err
	}
	conn, err := bus.DialWithRetry(p.Settings["NATS_URL"], p.Logger)
	if err != nil {
		return nil, err
	}
	if err = bus.CheckPayload(conn, p.Logger); err == nil {
		err = telemetry.Serve(ctx, p.Settings, p.Metrics, conn.IsConnected)
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, nil
}
