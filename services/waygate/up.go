package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"
	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	"github.com/waygate/waygate/services/waygate/internal/local"
)

func newUpCommand() *cobra.Command {
	var background bool
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run the hub, the front and every game in one process",
		Args:  command.Arguments(0, 0),
		RunE: run(func(ctx context.Context, p *process.Process, _ []string) error {
			p.WarnOfNearMisses()
			return up(ctx, p, background)
		}),
	}
	cmd.Flags().BoolVar(&background, local.BackgroundFlag, false, "exit soon after the last client")
	cmd.Flags().Lookup(local.BackgroundFlag).Hidden = true
	return cmd
}

// connector connects one service to the hub.
type connector func(context.Context, bus.Identity) (*nats.Conn, error)

func up(ctx context.Context, p *process.Process, background bool) error {
	games, err := service.ParseGames(p.Settings)
	if err != nil {
		return err
	}
	for _, m := range members {
		if err := wire.CheckName("instance", m.identity(p.Settings).Instance); err != nil {
			return fmt.Errorf("setting %s: %w", m.instanceSetting, err)
		}
	}
	ctx, stop := context.WithCancel(ctx)
	defer stop()
	host := &host{settings: p.Settings, games: games}
	if p.Settings["NATS_URL"] != "" {
		if err := hub.ProvisionExternal(ctx, p.Settings, p.Logger, memberIdentities(p.Settings)); err != nil {
			return err
		}
		return runMembers(ctx, p, host, func(_ context.Context, id bus.Identity) (*nats.Conn, error) {
			return bus.Dial(p.Settings["NATS_URL"], p.Logger.With("service", id.Service))
		})
	}

	embedded, err := startHub(ctx, p, !background)
	if err != nil {
		return err
	}
	defer embedded.Close()
	if background {
		if err := embedded.OnYield(stop); err != nil {
			return err
		}
		go host.stopWhenIdle(ctx, stop)
	}
	if err := embedded.ExpectFront(); err != nil {
		return err
	}
	return runMembers(ctx, p, host, embedded.Connect)
}

// runMembers runs every service until ctx ends. A service that fails during start-up stops
// them all, so that a wrong setting is noticed. A game that fails later stops alone. A
// connection that has closed for good also stops them all, since only a restart mends it.
func runMembers(ctx context.Context, p *process.Process, host *host, connect connector) error {
	running, ctx := errgroup.WithContext(ctx)
	for _, m := range activeMembers(host.games, p.Settings) {
		running.Go(func() error {
			conn, err := connect(ctx, m.identity(p.Settings))
			if err == nil {
				defer conn.Close()
				env := m.Env(p.Settings, conn, p.Logger, p.Metrics)
				env.Host = host
				err = m.Serve(ctx, env)
			}
			if err == nil || ctx.Err() != nil {
				return nil // The service was being stopped.
			}
			if m.Name != wire.FrontService && host.serving.Load() && !errors.Is(err, bus.ErrClosed) {
				p.Logger.Error("a service has stopped, and the others go on", "service", m.Name, "error", err)
				return nil
			}
			return fmt.Errorf("%s: %w", m.Name, err)
		})
	}
	return running.Wait()
}
