package main

import (
	"context"

	"golang.org/x/sync/errgroup"

	"github.com/waygate/waygate/internal/bus"
	"github.com/waygate/waygate/internal/hub"
	"github.com/waygate/waygate/internal/process"
	"github.com/waygate/waygate/internal/service"
	"github.com/waygate/waygate/internal/wire"
	mcchatagent "github.com/waygate/waygate/services/mc-chat-agent"
	mcrcon "github.com/waygate/waygate/services/mc-rcon"
	mcpfront "github.com/waygate/waygate/services/mcp-front"
	osrsstate "github.com/waygate/waygate/services/osrs-state"
)

// members are the services that up runs. The built-in games get no calls; they run so that the heap
// is that of `waygate up`.
var members = []service.Definition{
	game,
	{Name: wire.FrontService, Run: mcpfront.Run},
	{Name: "mc-rcon", Run: mcrcon.Run},
	{Name: "mc-chat-agent", Run: mcchatagent.Run},
	{Name: "osrs-state", Run: osrsstate.Run},
	{Name: "osrs-link", Run: osrsstate.RunLink},
}

func up(ctx context.Context, p *process.Process) error {
	embedded, err := hub.Start(p.Settings, p.Logger)
	if err != nil {
		return err
	}
	defer embedded.Close()
	running, ctx := errgroup.WithContext(ctx)
	for _, member := range members {
		running.Go(func() error {
			conn, err := embedded.Connect(ctx, bus.Identity{Service: member.Name, Instance: wire.DefaultInstance})
			if err != nil {
				return err
			}
			defer conn.Close()
			return member.Serve(ctx, member.Env(p.Settings, conn, p.Logger, p.Metrics))
		})
	}
	return running.Wait()
}
