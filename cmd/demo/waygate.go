package main

import (
	"context"
	"fmt"
	"log/slog"
	"maps"
	"os"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/telemetry"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/proto"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	mcpfront "github.com/waygate/waygate/services/mcp-front"
	osrsstate "github.com/waygate/waygate/services/osrs-state"
)

// services lists what the demo runs. The chat agent is left out, because it needs a language model.
var services = []service.Definition{
	{Name: wire.FrontService, Run: mcpfront.Run},
	{Name: "mc-rcon", Run: mcrcon.Run},
	{Name: "osrs-state", Run: osrsstate.Run},
	{Name: "osrs-link", Run: osrsstate.RunLink},
}

// waygate runs the real hub and services, and is their service.Host.
type waygate struct {
	service.Standalone
	settings config.Settings
	logger   *slog.Logger
	hub      *hub.Hub
	serving  chan service.Serving
}

func startHub(settings ...config.Settings) (w *waygate, err error) {
	w = &waygate{
		settings: config.Settings{},
		logger:   slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})),
		serving:  make(chan service.Serving, 1),
	}
	for _, more := range settings {
		maps.Copy(w.settings, more)
	}
	if err := mcpfront.Check(w.settings); err != nil {
		return nil, err
	}
	w.hub, err = hub.Start(w.settings, w.logger)
	return w, err
}

// serve runs the services until ctx ends, or one of them fails.
func (w *waygate) serve(ctx context.Context) error {
	metrics := telemetry.NewRegistry()
	running, ctx := errgroup.WithContext(ctx)
	for _, d := range services {
		running.Go(func() error {
			conn, err := w.hub.Connect(ctx, bus.Identity{Service: d.Name, Instance: wire.DefaultInstance})
			if err != nil {
				return err
			}
			defer conn.Close()
			env := d.Env(w.settings, conn, w.logger, metrics)
			env.Host, env.Notice = w, notice
			if err := d.Serve(ctx, env); err != nil {
				return fmt.Errorf("%s: %w", d.Name, err)
			}
			return nil
		})
	}
	return running.Wait()
}

// Serving implements service.Host.
func (w *waygate) Serving(front service.Serving) { w.serving <- front }

// front waits until the front is serving, and returns a client of it. It creates a token if the front needs
// one, as it does when it listens on more than loopback, such as in a container.
func (w *waygate) front(ctx context.Context) (*front, error) {
	select {
	case <-ctx.Done():
		return nil, ctx.Err()
	case serving := <-w.serving:
		if serving.Open {
			return newFront(serving.Addr, ""), nil
		}
		token, err := w.createToken(ctx)
		return newFront(serving.Addr, token), err
	}
}

func (w *waygate) createToken(ctx context.Context) (string, error) {
	login, err := hub.OperatorURL(w.settings.DataDir())
	if err != nil {
		return "", err
	}
	operator, err := bus.Dial(login, w.logger)
	if err != nil {
		return "", err
	}
	defer operator.Close()
	made, err := admin.CreateToken.Ask(ctx, operator, admin.Token{Name: "demo", Role: proto.Admin})
	return made.Secret, err
}
