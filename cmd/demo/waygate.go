package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log/slog"
	"maps"
	"os"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/bus/rpc"
	"github.com/waygate/waygate/internal/config"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/pause"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/telemetry"
	"github.com/waygate/waygate/internal/web"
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
	// catalog calls the games' tools, as the front does.
	catalog *rpc.Catalog
	serving chan service.Serving
}

func startHub(ctx context.Context, settings ...config.Settings) (w *waygate, err error) {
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
	if w.hub, err = hub.Start(w.settings, w.logger); err != nil {
		return nil, err
	}
	conn, err := w.hub.Connect(ctx, bus.Identity{Service: wire.FrontService, Instance: wire.DefaultInstance})
	if err != nil {
		w.hub.Close()
		return nil, err
	}
	context.AfterFunc(ctx, conn.Close)
	w.catalog = rpc.NewCatalog(conn, w.logger)
	return w, nil
}

// serve runs the services until ctx ends, or one of them fails.
func (w *waygate) serve(ctx context.Context) error {
	metrics := telemetry.NewRegistry()
	running, ctx := errgroup.WithContext(ctx)
	running.Go(func() error { return w.catalog.Run(ctx) })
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

// awaitFront waits until the front is serving, and returns its URL. It creates a token if the front needs
// one, as it does when it listens on more than loopback, such as in a container.
func (w *waygate) awaitFront(ctx context.Context) (url, token string, err error) {
	select {
	case <-ctx.Done():
		return "", "", ctx.Err()
	case serving := <-w.serving:
		if !serving.Open {
			token, err = w.createToken(ctx)
		}
		return web.ListenerURL(serving.Addr, "127.0.0.1"), token, err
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

// await calls a game's tool until its result has the text that is wanted. That is how the demo learns
// that a service has caught up with its simulated game.
func (w *waygate) await(ctx context.Context, game, tool, arguments, want string) error {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Minute)
	defer cancel()
	caller := proto.Principal{Kind: proto.KindOperator, Caller: "demo", Role: proto.Admin}
	for {
		reply, err := w.catalog.Call(ctx, rpc.Request{Game: game, Name: tool, Principal: caller, Arguments: json.RawMessage(arguments)})
		if err == nil {
			if strings.Contains(string(reply.Result), want) {
				return nil
			}
			err = fmt.Errorf("it said %.300s", reply.Result)
		}
		if pause.For(ctx, 100*time.Millisecond) != nil {
			return fmt.Errorf("%s_%s never showed %s: %w", game, tool, want, err)
		}
	}
}
