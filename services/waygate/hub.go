package main

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/waygate/waygate/internal/admin"
	"github.com/waygate/waygate/internal/command"
	"github.com/waygate/waygate/internal/datadir"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/telemetry"
	"github.com/waygate/waygate/services/waygate/internal/local"
)

// handOverTimeout is how long to wait for a background Waygate to stop. It is longer than one takes to finish its calls.
const handOverTimeout = 15 * time.Second

func newHubCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "hub",
		Short: "Run the hub alone, for services in processes of their own",
		Args:  command.Arguments(0, 0),
		RunE: run(func(ctx context.Context, p *process.Process, _ []string) error {
			embedded, err := startHub(ctx, p, true)
			if err != nil {
				return err
			}
			defer embedded.Close()
			if err := telemetry.Serve(ctx, p.Settings, p.Metrics, func() bool { return true }); err != nil {
				return err
			}
			fmt.Printf("The hub is listening on %s. `waygate join SERVICE` prints a NATS_URL for each service.\n", embedded.Addr())
			<-ctx.Done()
			return nil
		}),
	}
}

// startHub starts the embedded hub. With takeOver, it first asks a background Waygate in the same data folder to stop.
func startHub(ctx context.Context, p *process.Process, takeOver bool) (*hub.Hub, error) {
	start := func() (*hub.Hub, error) {
		embedded, err := hub.Start(p.Settings, p.Logger)
		if err == nil {
			p.Metrics.MustRegister(embedded.Metrics())
		}
		return embedded, explainForCompose(p, err)
	}
	if takeOver {
		return takeFolder(ctx, p, start)
	}
	return start()
}

// lockFolder locks the data folder, and takes it over from a Waygate in the background.
func lockFolder(ctx context.Context, p *process.Process) (unlock func() error, err error) {
	return takeFolder(ctx, p, func() (func() error, error) { return datadir.Lock(p.Settings.DataDir()) })
}

// takeFolder calls take, which must lock the data folder. If a Waygate that another command
// started in the background has the lock, takeFolder asks it to stop and calls take again.
func takeFolder[T any](ctx context.Context, p *process.Process, take func() (T, error)) (T, error) {
	// It takes two unanswered requests to give up, because a hub that is just starting does not answer yet.
	const maxRefusals = 2
	giveUp := time.Now().Add(handOverTimeout)
	for refusals := 0; ; {
		taken, err := take()
		if !errors.Is(err, datadir.ErrLocked) || ctx.Err() != nil || time.Now().After(giveUp) {
			return taken, err
		}
		if !errors.Is(local.New(p).AskToYield(ctx), admin.ErrNobody) {
			continue // It is stopping, or still starting.
		}
		if refusals++; refusals == maxRefusals {
			return taken, err
		}
	}
}
